package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.node.Journal.Purpose;
import java.util.Collections;
import java.util.List;

/** The node's entry in its journal, and the rules for offering a reservation to an heir. */
final class NodeJournal {
  /** What the last holder left. */
  static final class Entry {
    final Settings settings;
    final List<Json> acl;
    final int worker;
    final WorkerRecord record;
    final long renewedAt;

    /** Its IDs lie before this, or no later than its time plus what has passed since the moment. */
    final long floor;

    final long time;
    final long moment;

    Entry(Json json) {
      settings = Settings.of(json.object("settings"));
      acl = json.objects("acl");
      acl.forEach(ClusterAcl::decode);
      worker = (int) json.number("worker", 0);
      record = WorkerRecord.of(json.object("record"));
      renewedAt = json.number("renewedAt", 0);
      floor = json.number("floor", 0);
      time = json.number("time", 0);
      moment = json.number("moment", 0);
    }
  }

  /** Null if there is none, or if it is damaged. */
  final Entry last;

  /** The cluster's, from before any loss that is not yet reported. */
  List<Json> acl = Collections.emptyList();

  private final Options options;
  private final IdClock clock;
  private final Journal journal;
  private Purpose purpose = Purpose.HAND_OVER;

  /** The end of the reservation that an heir could get now, or 0. */
  private long offeredUntil;

  NodeJournal(Options options, IdClock clock, Log log) {
    this.options = options;
    this.clock = clock;
    journal =
        new Journal(options.stateDir, "node", options.ensemble.address(), options.cluster, log);
    last = decode(journal.found);
    if (last != null) {
      acl = last.acl;
    }
  }

  private static Entry decode(Json json) {
    try {
      return json == null ? null : new Entry(json);
    } catch (IllegalArgumentException damaged) {
      return null;
    }
  }

  /** Returns the remembered settings, unless the node is given others. */
  Settings settings() {
    return last == null || last.settings.differenceFrom(options.layout, options.workers) != null
        ? null
        : last.settings;
  }

  /** Returns null without an entry. */
  Past past() {
    if (last == null) {
      return null;
    }
    Past past = new Past();
    past.span = last.record.span();
    past.worker = last.worker;
    past.renewedAt = last.renewedAt;
    past.floor = last.floor;
    past.offered =
        journal.heir
            && settings() != null
            && last.record.name.equals(options.name)
            && (options.pinned == null || options.pinned == last.worker);
    past.wall = clock.now(); // first, so that a pause cannot put ID time past the line
    past.line = last.time + Origin.since(last.moment);
    return past;
  }

  /** Does not wait for the disk. */
  void note(Settings settings, Lease lease, long renewedAt, long floor, Purpose wanted) {
    long moment = Origin.now();
    Json entry =
        new Json()
            .put("settings", settings.toJson())
            .putIfSet("acl", acl)
            .put("worker", lease.worker)
            .put("record", lease.own.toJson())
            .put("renewedAt", renewedAt)
            .put("floor", floor)
            .put("time", clock.now() + 1)
            .put("moment", moment);
    boolean offers = purpose == Purpose.HAND_OVER && wanted == Purpose.HAND_OVER;
    if (offers) {
      offeredUntil = Math.max(offeredUntil, lease.own.until);
    }
    journal.post(entry, offers ? Purpose.HAND_OVER : Purpose.EVIDENCE);
  }

  /** Keeps a node that is refused now from proving the same loss at every start. */
  void noteMended(WorkerRecord record) {
    journal.post(journal.found.put("record", record.toJson()), Purpose.EVIDENCE);
  }

  /**
   * Returns true once no heir can get the reservation. That must come before a release is sent, and
   * before ID time leaves the line that the journal shows.
   */
  boolean withdraw() {
    if (offeredUntil > clock.now() && !journal.withdraw()) {
      purpose = Purpose.EVIDENCE; // so that the last offer runs out
      return false;
    }
    offeredUntil = 0;
    return true;
  }

  void flush() {
    journal.flush();
  }

  /** Frees the journal once no caller is still waiting for the tick of its ID. */
  void close(long unusedFrom) {
    if (offeredUntil != 0) {
      // A claim that was made for a clock step can start far beyond any caller's wait.
      clock.await(Math.min(unusedFrom - 1, clock.now() + Rules.MAX_QUEUE));
    }
    journal.close();
  }
}
