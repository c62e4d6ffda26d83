# For promtool: each alert is quiet at 10 minutes, and fires once at 40.
rule_files: [../../../deploy/alerts.yml]
evaluation_interval: 1m
tests:
  - interval: 1m
    input_series:
      - {series: 'sfnode_store_up', values: 1x20 0x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeStoreUnreachable",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeStoreUnreachable",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_store_up', values: 1x8 0x32}
      - {series: 'sfnode_reservation_left_seconds', values: 600x30 240x10}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeReservationEnding",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeReservationEnding",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_ready', values: 1x20 0x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeNotIssuing",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeNotIssuing",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_worker_ids{state="free"}', values: 8x20 3x20}
      - {series: 'sfnode_worker_ids{state="live"}', values: 8x20 13x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeWorkerIDsLow",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeWorkerIDsLow",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_clock_offset_seconds', values: 0.01x20 -5x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeClockOffset",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeClockOffset",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_layout_left_seconds', values: 40000000x20 30000000x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeLayoutEnding",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeLayoutEnding",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_segment_store_up', values: 1x20 0x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeSegmentStoreFailing",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeSegmentStoreFailing",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_segment_remaining_ids', values: 9e18x20 1e12x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeSegmentEnding",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeSegmentEnding",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_sequence_remaining_ids', values: 2000000000x12 2000000000-1000000x28}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeSequenceEnding",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeSequenceEnding",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_errors_total{cause="not_found"}', values: 0+5x41}
      - {series: 'sfnode_errors_total{cause="unavailable"}', values: 0x20 0+5x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeErrors",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeErrors",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_connections', values: 10x20 90x20}
      - {series: 'sfnode_connections_limit', values: 100x41}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeConnectionsHigh",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeConnectionsHigh",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_audit_failures_total', values: 0x20 0+1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeAuditFailing",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeAuditFailing",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_store_losses_total', values: 0x20 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeStoreLostData",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeStoreLostData",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_store_losses_total', values: _x20 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeStoreLostData",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeStoreLostData",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_worker_info{job="a",process="A",worker="7",layout="one"}', values: 1x41}
      - {series: 'sfnode_worker_info{job="b",process="A",worker="7",layout="one"}', values: 1x41}
      - {series: 'sfnode_worker_info{job="a",process="B",worker="7",layout="other"}', values: 1x41}
      - {series: 'sfnode_worker_info{job="c",process="C",worker="7",layout="one"}', values: _x20 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeWorkerIDShared",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeWorkerIDShared",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_sequence_store_up', values: 1x20 0x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeSequenceStoreFailing",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeSequenceStoreFailing",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_log_dropped_lines_total', values: 0x20 0+1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeLogDropping",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeLogDropping",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_counters_rewound', values: 0x20 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeCounterRewound",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeCounterRewound",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_segment_repairs_total', values: 0x20 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeCounterRepaired",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeCounterRepaired",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_segment_witness_down', values: 0x20 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeWitnessDown",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeWitnessDown",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_leaf_headroom_worker_ids', values: 64x20 63x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeLeafNear",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeLeafNear",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      # The first has 14 days left after 20 minutes. The second lasts a day, and stays quiet.
      - {series: 'sfnode_certificate_start_timestamp_seconds{file="long"}', values: -7776000x40}
      - {series: 'sfnode_certificate_expiry_timestamp_seconds{file="long"}', values: 1210800x40}
      - {series: 'sfnode_certificate_start_timestamp_seconds{file="short"}', values: 0x40}
      - {series: 'sfnode_certificate_expiry_timestamp_seconds{file="short"}', values: 86400x40}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeCertificateEnding",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeCertificateEnding",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
  - interval: 1m
    input_series:
      - {series: 'sfnode_secret_files_rejected', values: 0x20 1x20}
    promql_expr_test:
      - {expr: 'count(ALERTS{alertname="SfnodeSecretRejected",alertstate="firing"})', eval_time: 10m}
      - {expr: 'count(ALERTS{alertname="SfnodeSecretRejected",alertstate="firing"})', eval_time: 40m, exp_samples: [{value: 1}]}
