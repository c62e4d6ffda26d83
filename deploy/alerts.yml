# Prometheus alert rules. docs/how-to/alerts.md says what to do about each.
groups:
  - name: sfnode
    rules:
      - alert: SfnodeStoreLostData
        # The second half is for a loss that came before the first scrape.
        expr: >-
          increase(sfnode_store_losses_total[1h]) > 0
          or (sfnode_store_losses_total > 0 unless sfnode_store_losses_total offset 1h)
        labels: {severity: critical}
        annotations:
          summary: The store has lost data. The node's log gives the span in which IDs may have been repeated.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodestorelostdata

      - alert: SfnodeWorkerIDShared
        # The inner count keeps a daemon that is scraped twice from counting as two.
        expr: count by (worker, layout) (count by (worker, layout, process) (sfnode_worker_info)) > 1
        for: 30s
        labels: {severity: critical}
        annotations:
          summary: Two daemons have the same worker ID and layout, so they can issue the same IDs.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodeworkeridshared

      - alert: SfnodeStoreUnreachable
        expr: sfnode_store_up == 0
        for: 15s
        labels: {severity: warning}
        annotations:
          summary: The node cannot reach its store, and issues only until its reservation ends.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodestoreunreachable

      - alert: SfnodeReservationEnding
        expr: sfnode_reservation_left_seconds < 300 and sfnode_store_up == 0
        labels: {severity: critical}
        for: 15s
        annotations:
          summary: Issuing stops within five minutes unless the store comes back.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodereservationending

      - alert: SfnodeNotIssuing
        expr: sfnode_ready == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: The node refuses to issue IDs. Its /readyz says why.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodenotissuing

      - alert: SfnodeLeafNear
        expr: sfnode_leaf_headroom_worker_ids < 64
        labels: {severity: warning}
        annotations:
          summary: Fewer than 64 new Leaf addresses are left before Leaf takes a worker ID of this cluster, and both issue the same IDs.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodeleafnear

      - alert: SfnodeWorkerIDsLow
        expr: >-
          sum without (state) (sfnode_worker_ids{state="free"})
          < sum without (state) (sfnode_worker_ids) / 4
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Less than a quarter of the worker IDs are free, so a restart may find none.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodeworkeridslow

      - alert: SfnodeClockOffset
        expr: abs(sfnode_clock_offset_seconds) > 2
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The wall clock has stepped away from the time in IDs, so a restart may be refused.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodeclockoffset

      - alert: SfnodeLayoutEnding
        expr: sfnode_layout_left_seconds < 365 * 86400
        labels: {severity: warning}
        annotations:
          summary: The layout runs out within a year.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodelayoutending

      - alert: SfnodeSegmentStoreFailing
        expr: sfnode_segment_store_up == 0
        for: 15s
        labels: {severity: warning}
        annotations:
          summary: A store of segment counters does not answer, or a counter cannot fetch from it. Only buffered IDs may be left.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodesegmentstorefailing

      - alert: SfnodeSequenceStoreFailing
        expr: sfnode_sequence_store_up == 0
        for: 15s
        labels: {severity: warning}
        annotations:
          summary: ZooKeeper does not answer, so no sequence can issue.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodesequencestorefailing

      - alert: SfnodeCounterRewound
        expr: sfnode_counters_rewound > 0 or increase(sfnode_errors_total{cause="rewound"}[2m]) > 0
        labels: {severity: critical}
        annotations:
          summary: A counter went back or vanished. IDs may have been repeated, and it issues none until it is raised.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodecounterrewound

      - alert: SfnodeCounterRepaired
        # The second half is for a repair that came before the first scrape.
        expr: >-
          increase(sfnode_segment_repairs_total[1h]) > 0
          or (sfnode_segment_repairs_total > 0 unless sfnode_segment_repairs_total offset 1h)
        labels: {severity: warning}
        annotations:
          summary: The store of a segment counter lost writes. A daemon raised the counter above what the witness had seen.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodecounterrepaired

      - alert: SfnodeWitnessDown
        expr: sfnode_segment_witness_down == 1
        for: 15s
        labels: {severity: warning}
        annotations:
          summary: Segment IDs are served with no witness, so a failover or a restore of their store could repeat them.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodewitnessdown

      - alert: SfnodeSegmentEnding
        expr: sfnode_segment_remaining_ids < 1e15
        labels: {severity: warning}
        annotations:
          summary: A segment counter is close to the largest 64-bit number.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodesegmentending

      - alert: SfnodeSequenceEnding
        expr: >-
          sfnode_sequence_remaining_ids < 2 ^ 29
          or predict_linear(sfnode_sequence_remaining_ids[1h], 30 * 86400) < 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A sequence has a quarter of its IDs left, or at this rate ends within 30 days.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodesequenceending

      - alert: SfnodeErrors
        expr: rate(sfnode_errors_total{cause!~"bad_request|not_found"}[2m]) > 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: Requests for IDs are failing.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodeerrors

      - alert: SfnodeConnectionsHigh
        expr: sfnode_connections > 0.8 * sfnode_connections_limit
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The daemon is close to refusing connections.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodeconnectionshigh

      - alert: SfnodeCertificateEnding
        # The second half keeps quiet about a short-lived certificate that is renewed in time.
        expr: >-
          sfnode_certificate_expiry_timestamp_seconds - time() < 14 * 86400
          and sfnode_certificate_expiry_timestamp_seconds - time()
          < (sfnode_certificate_expiry_timestamp_seconds - sfnode_certificate_start_timestamp_seconds) / 4
        labels: {severity: warning}
        annotations:
          summary: A certificate in use has less than 14 days and less than a quarter of its lifetime left. Replace its file.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodecertificateending

      - alert: SfnodeSecretRejected
        expr: sfnode_secret_files_rejected > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A changed token file or certificate cannot be used, so the old one still is, and a restart may fail. The log says why.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodesecretrejected

      - alert: SfnodeAuditFailing
        expr: increase(sfnode_audit_failures_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: IDs are being issued that the audit log does not record.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodeauditfailing

      - alert: SfnodeLogDropping
        expr: increase(sfnode_log_dropped_lines_total[5m]) > 0
        labels: {severity: warning}
        annotations:
          summary: Nothing reads the daemon's standard error fast enough, so log lines are lost.
          runbook_url: https://github.com/sfnode/sfnode/blob/HEAD/docs/how-to/alerts.md#sfnodelogdropping
