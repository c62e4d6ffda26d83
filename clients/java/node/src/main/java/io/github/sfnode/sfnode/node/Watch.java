package io.github.sfnode.sfnode.node;

import java.util.Collections;
import java.util.List;

/** What a node knows of one counter store. It ports Go's counter.Watch, and does no I/O. */
final class Watch {
  static final long POLL_EVERY = 1000;
  static final long RETRY_EVERY = 200;

  /** One poll of another node, and the two writes that report a loss. */
  static final long LISTEN = 1500;

  /** The silence after which a node is out of touch. */
  static final long LAPSE = 2500;

  /** A request to the store's record. A stamp moves the pulse on, and a report tells of a loss. */
  enum Call {
    READ,
    STAMP,
    REPORT
  }

  /** How a call ended. */
  static final class Poll {
    Call call;
    Lane.Outcome outcome = Lane.Outcome.DONE;
    StoreRecord record = new StoreRecord();

    /** The pulse that the call found, and the one that it left. */
    long found;

    long pulse;
    long uptime;
  }

  /** What a poll means for the node's counters. */
  static final class News {
    boolean loss;

    /** The node is new, or was out of touch. */
    boolean back;

    List<String> changed = Collections.emptyList();
  }

  /** What a lane needs to know of its store. */
  static final class Standing {
    final StoreRecord record;
    final boolean owed;

    /** The node has listened, and has heard from the store just now. */
    final boolean sure;

    Standing(StoreRecord record, boolean owed, boolean sure) {
      this.record = record;
      this.owed = owed;
      this.sure = sure;
    }
  }

  StoreRecord record;

  /** The highest that was seen since the last loss. */
  long pulse;

  /** The store answered the last call. */
  boolean heard;

  /** A read was behind, so a write must decide. */
  private boolean doubt;

  /** A loss is proved and not yet in the record. If barred, the store has refused its report. */
  private boolean owed;

  private boolean blind;
  private boolean barred;
  private long heardAt;
  private long sureAt;

  /** Both are from the journal, or 0. */
  Watch(long lostAt, long pulse) {
    record = StoreRecord.lostAt(lostAt);
    this.pulse = pulse;
  }

  boolean decided() {
    return !doubt && (!owed || barred);
  }

  Standing standing(long uptime) {
    StoreRecord shown = record.copy();
    shown.blind = (record.blind && !record.settled) || blind;
    boolean inTouch = heard && sureAt <= heardAt && uptime - heardAt <= LAPSE;
    return new Standing(shown, owed, inTouch && decided());
  }

  Call next(long uptime, boolean wantsStamp) {
    if (owed) {
      return Call.REPORT;
    }
    // A stamp while the node listens would hide a loss from those who remember more.
    boolean listens = !heard || uptime - heardAt > LAPSE || heardAt < sureAt;
    return doubt || (wantsStamp && !listens) ? Call.STAMP : Call.READ;
  }

  /** Returns the uptime at which the next call is due. */
  long due(long uptime, boolean awaited) {
    if (owed) {
      return heardAt + (barred ? RETRY_EVERY : 0);
    }
    if (doubt || !heard || uptime - heardAt > LAPSE) {
      return heardAt;
    }
    if (heardAt < sureAt) {
      return Math.min(heardAt + POLL_EVERY, sureAt);
    }
    return awaited ? heardAt : heardAt + POLL_EVERY;
  }

  News step(Poll seen) {
    News news = new News();
    if (seen.outcome == Lane.Outcome.FAILED) {
      heard = false;
      return news;
    }
    news.back = !heard || seen.uptime - heardAt > LAPSE;
    heard = true;
    heardAt = seen.uptime;
    doubt = false;
    if (seen.outcome == Lane.Outcome.REFUSED) {
      news.loss = owed && !barred;
      barred = owed;
    } else if (seen.record.lostAt > record.lostAt) {
      blind = blind && !seen.record.blind && seen.call != Call.REPORT;
      record = seen.record;
      pulse = seen.pulse;
      owed = blind;
      barred = false;
      news.loss = true;
    } else if (seen.record.lostAt == record.lostAt && seen.found >= pulse) {
      // Otherwise it may be stale, since every change is followed by a stamp.
      if (seen.pulse > pulse || news.back) {
        news.changed = seen.record.changedSince(record);
        record = seen.record;
        pulse = seen.pulse;
      }
    } else if (seen.call == Call.READ) {
      doubt = true;
    } else {
      owed = true;
    }
    if (news.back || news.loss) {
      sureAt = seen.uptime + LISTEN;
    }
    return news;
  }

  /** Takes in the loss that a lane has proved, when it knew of none after lostAt. */
  void prove(long lostAt, boolean blindly) {
    blind = blind || (blindly && (!record.blind || record.settled));
    owed = owed || blind || lostAt >= record.lostAt;
  }

  /** Returns the record that tells of the owed loss, given the stored one. */
  StoreRecord reported(StoreRecord stored, long now) {
    return stored.expire(record.expired).lose(record.lostAt + 1, now, blind);
  }
}
