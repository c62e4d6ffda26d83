package io.github.sfnode.sfnode.node;

import static java.lang.Math.max;

import io.github.sfnode.sfnode.node.Ledger.Testimony;

/**
 * All that a node decides of one counter. It ports Go's counter.Lane, whose package has the
 * argument and describes each phase. It does no I/O, and runs one round at a time.
 */
final class Lane {
  /** How long a node waits for the lifter before it takes over. */
  private static final long LIFT_PATIENCE = 2000;

  /** What a lane waits for. Those from SERVING on end a round. */
  enum Phase {
    READING,
    ADVANCING,
    LIFTING,
    POSTING,
    BURYING,
    STAMPING,
    CLAIMING,
    ASKING,
    TELLING,
    SERVING,
    RESTING,
    REFUSING,
    FAILING,
    REPEATING,
    WAITING,
    PROVING
  }

  /** Why a counter gives no range. */
  enum Reason {
    UNKNOWN,
    DELETED,
    MOVED,
    EXPIRED,
    VANISHED,
    REWOUND,
    EXHAUSTED
  }

  /** How a move ended. */
  enum Outcome {
    DONE,
    FAILED,
    REFUSED,
    ABSENT,
    TAKEN,
    DOWN
  }

  /** What the node must do next. */
  static final class Move {
    final Phase phase;
    final long amount;
    Notice notice = Notice.NONE;
    Testimony testimony = new Testimony(0, 0, 0, 0);
    boolean announce;
    boolean unstamped;
    boolean blind;
    Reason reason;

    Move(Phase phase, long amount) {
      this.phase = phase;
      this.amount = amount;
    }

    Move(Phase phase) {
      this(phase, 0);
    }

    Move(Phase phase, Testimony testimony) {
      this(phase);
      this.testimony = testimony;
    }

    Move(Notice posted) {
      this(Phase.POSTING);
      notice = posted;
    }
  }

  /** Begins a round. A look wants 0. */
  static final class Request {
    long want;
    long least;
    boolean strict;

    /** The declared start of a counter that is made on its first use, or 0. */
    long start;

    /** How reading the ledger ended, or null with no witness. */
    Outcome witness;

    long witnessed;

    /** The value in a record of names. It counts only for a counter that is absent. */
    long recorded;

    long grave;
    String token = "";
  }

  /** The outcome of a move, with the standing and the uptime as read after it. */
  static final class Seen {
    Outcome outcome;
    long next;
    Notice notice = Notice.NONE;
    long born;

    /** The value that an advance found. */
    long found;

    long witnessed;
    Watch.Standing standing;
    long uptime;
  }

  /** What is forgotten when a round ends. */
  private static final class Round {
    long next;
    Notice notice = Notice.NONE;

    /** The range is [from, to). It was taken when the last known loss was lostAt. */
    long from;

    long to;
    long lostAt;
    boolean unstamped;

    /** The witness alone stands for a counter whose store cannot record a loss. */
    boolean vouched;
  }

  final Memory memory;

  /** The node must not serve what it holds below this value. */
  long drop;

  /** The last round ended in SERVING or RESTING. */
  boolean fit;

  private Phase phase;
  private Request request;
  private Round round;
  private long floor;
  private boolean retired;
  private boolean gone;

  /** The end of the last range that the witness missed. */
  private long unclaimed;

  /** Until then a strict range needs no stamp. */
  private long trustedUntil;

  private String lifter = "";
  private long liftedAt;

  Lane(Memory memory) {
    this.memory = memory;
  }

  Move begin(Request asked, Seen now) {
    request = asked;
    round = new Round();
    if (request.grave > floor) {
      memory.lost = max(memory.lost, request.grave);
    }
    memory.learn(now.standing.record.lostAt);
    if (memory.expired(now.standing.record)) {
      return enter(refuse(Reason.EXPIRED, true));
    }
    // A read wastes no range of a counter that is unfit.
    boolean takes = request.want > 0 && fit && memory.lost == 0 && !now.standing.owed;
    return enter(takes ? advance(now) : new Move(Phase.READING));
  }

  Move step(Seen seen) {
    memory.learn(seen.standing.record.lostAt);
    return enter(decide(seen));
  }

  private Move enter(Move move) {
    phase = move.phase;
    fit = phase == Phase.SERVING || phase == Phase.RESTING;
    trustedUntil = phase == Phase.FAILING ? 0 : trustedUntil;
    return move;
  }

  private Move decide(Seen seen) {
    if (memory.expired(seen.standing.record)) {
      return refuse(Reason.EXPIRED, true);
    } else if (phase == Phase.BURYING) {
      return refuse(Reason.VANISHED, true);
    } else if (phase == Phase.TELLING) {
      unclaimed = seen.outcome == Outcome.DONE ? 0 : unclaimed;
      return new Move(Phase.RESTING);
    } else if (seen.outcome == Outcome.FAILED) {
      boolean marking = phase == Phase.POSTING && memory.lost > 0 && round.notice.rewound > 0;
      return marking ? refuse(Reason.REWOUND, true) : new Move(Phase.FAILING);
    } else if (seen.outcome == Outcome.TAKEN) {
      return new Move(Phase.REPEATING);
    } else if (seen.outcome == Outcome.ABSENT) {
      return miss();
    } else if (phase == Phase.STAMPING) {
      return stamped(seen);
    } else if (phase == Phase.CLAIMING) {
      return serve(seen.outcome);
    }
    return phase == Phase.ASKING ? repair(seen) : inspect(seen);
  }

  /** Judges the counter that a read or a write has shown. */
  private Move inspect(Seen seen) {
    Notice notice = seen.notice;
    round.next = seen.next;
    round.notice = notice;
    gone = false;
    boolean reborn = memory.born != 0 && seen.born != memory.born;
    if (phase == Phase.READING && memory.lost == 0 && (notice.floor < floor || reborn)) {
      return confirm();
    }
    memory.learn(notice.after);
    if (reborn) {
      memory.lost = max(max(memory.lost, memory.seen), 1);
    }
    memory.born = seen.born;
    floor = max(floor, notice.floor);
    drop = max(drop, notice.floor);
    retired = notice.retired();
    if (retired) {
      memory.lost = max(max(memory.lost, memory.seen), notice.floor + 1);
      return notice.deleted ? refuse(Reason.DELETED, true) : refuse(Reason.MOVED, false);
    }
    if (!notice.lifter.isEmpty() && seen.next < notice.floor && notice.rewound == 0) {
      return lift(seen);
    }
    StoreRecord record = seen.standing.record;
    if (memory.lostAt > record.lostAt) {
      record = StoreRecord.lostAt(memory.lostAt);
    }
    boolean doubted = seen.standing.owed || record.doubts(notice, memory.since);
    if (!round.vouched && (doubted || notice.rewound > 0 || notice.floor < memory.lost)) {
      return recover(seen, doubted);
    }
    memory.lost = 0;
    return measure(seen);
  }

  /** Compares the value of a counter that is open with all that was known before the request. */
  private Move measure(Seen seen) {
    long found = phase == Phase.ADVANCING ? seen.found : seen.next;
    long from = max(found, 1);
    long reached = max(max(memory.seen, request.witnessed), seen.notice.floor);
    if (phase == Phase.POSTING
        || phase == Phase.LIFTING
        || (!seen.notice.lifter.isEmpty() && from < seen.notice.floor)) {
      return new Move(Phase.REPEATING);
    }
    if (from < reached || found < memory.seen) {
      if (phase == Phase.READING) {
        return confirm();
      }
      memory.lost = max(reached, seen.notice.floor + 1); // so that only a later raise counts
      return new Move(Phase.PROVING);
    }
    memory.seen = seen.next;
    long margin = seen.standing.record.margin(seen.notice, request.start, memory.since);
    if (margin > 0) { // only now, or the raise could hide a loss
      return raise(margin, seen.next < margin);
    } else if (request.want == 0) {
      return rest();
    } else if (phase == Phase.READING || round.to == 0) {
      return advance(seen);
    } else if (max(seen.next, 1) - from < request.least) {
      return new Move(Phase.REPEATING);
    }
    round.from = from;
    round.to = seen.next;
    round.unstamped = request.strict && seen.standing.sure && seen.uptime < trustedUntil;
    return round.unstamped ? stamped(seen) : new Move(Phase.STAMPING);
  }

  /** Has a write decide what a read has suggested. Its one value is a gap. */
  private static Move confirm() {
    return new Move(Phase.ADVANCING, 1);
  }

  private Move advance(Seen seen) {
    long start = max(memory.seen, 1);
    if (Long.MAX_VALUE - start < request.least) {
      return refuse(Reason.EXHAUSTED, false);
    } else if (!seen.standing.sure) {
      return new Move(Phase.WAITING);
    }
    round.to = start + Math.min(request.want, Long.MAX_VALUE - start);
    round.lostAt = memory.lostAt;
    return new Move(Phase.ADVANCING, round.to - memory.seen);
  }

  private Move stamped(Seen seen) {
    if (memory.lostAt > round.lostAt || (seen.standing.owed && !round.vouched)) {
      return new Move(Phase.REPEATING);
    }
    if (!round.unstamped) {
      trustedUntil = seen.uptime + Watch.POLL_EVERY;
    }
    return request.witness == Outcome.DONE
        ? new Move(Phase.CLAIMING, new Testimony(memory.granted, unclaimed, round.from, round.to))
        : serve(request.witness);
  }

  private Move serve(Outcome witness) {
    if (witness == Outcome.DOWN && round.vouched) {
      return refuse(Reason.REWOUND, false);
    }
    memory.granted = round.to;
    unclaimed = witness == Outcome.DOWN ? round.to : 0;
    Move move = new Move(Phase.SERVING, new Testimony(0, 0, round.from, round.to));
    move.unstamped = round.unstamped;
    return move;
  }

  /** Ends a look. The witness hears what it has missed, and what other programs have taken. */
  private Move rest() {
    return request.witness == Outcome.DONE && (request.witnessed < memory.seen || unclaimed > 0)
        ? new Move(Phase.TELLING, new Testimony(memory.granted, unclaimed, 0, memory.seen))
        : new Move(Phase.RESTING);
  }

  /** No node puts back a counter that is absent: it would be in the way of a backup. */
  private Move miss() {
    if (reached() == 0) {
      gone = false; // so that it takes a write again to tell
      return refuse(Reason.UNKNOWN, false);
    } else if (retired) {
      return refuse(Reason.DELETED, true);
    } else if (phase == Phase.READING && !gone) {
      return confirm();
    }
    gone = true;
    memory.lost = max(memory.lost, memory.seen);
    if (memory.lost <= request.grave) {
      return refuse(Reason.VANISHED, true);
    }
    drop = max(drop, memory.seen);
    Move move = new Move(Phase.BURYING, memory.lost);
    move.announce = true;
    return move;
  }

  private long reached() {
    return max(max(memory.seen, memory.lost), max(request.witnessed, request.recorded));
  }

  private Move refuse(Reason reason, boolean drops) {
    drop = drops ? max(drop, memory.seen) : drop;
    Move move = new Move(Phase.REFUSING, reached());
    move.reason = reason;
    return move;
  }

  /** Asks the witness how far a doubtful counter came, if it can know, or else marks it. */
  private Move recover(Seen seen, boolean doubted) {
    Notice notice = round.notice;
    memory.lost = max(max(memory.lost, memory.seen), notice.rewound);
    if (notice.rewound == 0 && !seen.standing.record.blind) {
      if (request.witness == Outcome.DONE) {
        // It tells nothing: after a lost reply, the next answer would look complete.
        return new Move(Phase.ASKING, new Testimony(0, 0, 0, 0));
      } else if (request.witness == Outcome.DOWN && unclaimed == 0) {
        return refuse(Reason.REWOUND, false);
      }
    }
    if (memory.lost <= max(notice.rewound, notice.floor)) {
      return refuse(Reason.REWOUND, true);
    }
    drop = max(drop, memory.seen);
    round.notice = notice.markedAt(memory.lost);
    Move move = new Move(round.notice);
    move.announce = !doubted;
    return move;
  }

  /** Raises the counter to where the witness saw it. */
  private Move repair(Seen seen) {
    long target = max(seen.witnessed, memory.lost);
    if (seen.outcome == Outcome.DOWN) {
      return refuse(Reason.REWOUND, false);
    } else if (seen.witnessed < memory.granted) {
      Move move = new Move(Phase.PROVING);
      move.blind = true;
      return move;
    } else if (!seen.standing.sure || seen.standing.record.blind) {
      return new Move(Phase.WAITING);
    } else if (!seen.standing.owed) {
      return raise(max(max(target, round.next), round.notice.floor + 1), true);
    }
    // The store cannot keep a notice, like a table of Leaf's with no description.
    round.vouched = true;
    return round.next < target
        ? new Move(Phase.LIFTING, target - round.next)
        : new Move(Phase.READING);
  }

  /** The one way in which a node raises a counter. The notice chooses who moves it. */
  private Move raise(long to, boolean moves) {
    return new Move(new Notice(to, 0, memory.lostAt, moves ? request.token : "", false, ""));
  }

  /** Moves the counter up to its floor if this node's notice was stored, and otherwise waits. */
  private Move lift(Seen seen) {
    if (seen.notice.lifter.equals(request.token)) {
      return new Move(Phase.LIFTING, seen.notice.floor - seen.next);
    } else if (!seen.notice.lifter.equals(lifter)) {
      lifter = seen.notice.lifter;
      liftedAt = seen.uptime;
    } else if (seen.uptime - liftedAt >= LIFT_PATIENCE) {
      return new Move(seen.notice.liftedBy(request.token));
    }
    return new Move(Phase.WAITING);
  }
}
