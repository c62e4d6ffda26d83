package io.github.sfnode.sfnode.node;

import static java.lang.Math.max;
import static java.lang.Math.min;

import io.github.sfnode.sfnode.node.Action.Phase;
import io.github.sfnode.sfnode.node.Action.Reason;

/**
 * All that a node remembers, and the arithmetic of spans on it. Only {@link Protocol} writes it.
 */
class State {
  final Rules rules;
  Phase phase = Phase.READING;

  /** Set once the node has issued. */
  boolean joined;

  boolean closing;

  /** Set while the node has inherited its reservation, and has not yet issued. */
  boolean heir;

  /** Makes each round compare the store with the journal, until the node has written. */
  boolean unchecked;

  /** Set if the store was behind the journal. */
  boolean mended;

  /** The span that the store has acknowledged, or none with no worker ID. */
  Span reserved = Span.NONE;

  /** The worker ID that it belongs to. */
  int worker;

  /** How much of it callers may use. The rest awaits confirming. */
  long usableUntil;

  /** When the last acknowledged write of the reservation was asked for. */
  long renewedAt;

  /** Later than the node's last ID under earlier claims, and than its name record. */
  long floor;

  long tick;
  long notBefore;
  Range workers;
  long resizedAt;

  /** The uptime from which a heartbeat writes the name record again. */
  long recordsDue;

  /** The uptime from which the node, back after a silence, trusts the store again. */
  long sureFrom;

  /** Set from a failure or a lost session to the next renewal. */
  boolean shaken;

  /** Set from that outcome to the next renewal. */
  boolean disowned;

  /** Set while the wall clock is ahead and the store's does not agree. */
  boolean stepDoubted;

  int losses;

  /** Set from a proof of a loss to the next renewal, so that one loss counts once. */
  boolean lossCounted;

  /** Set from a proof until the fence is stored. */
  boolean fenceOwed;

  /** The time of a write that the store was proved to lack, until that is reported. */
  long lostWrite;

  /** ID time when the action under way was asked for. */
  long askedAt;

  Round round = new Round();
  Observation seen;

  /** What holds only until the node next rests. */
  static final class Round {
    /** An uptime. */
    long beganAt;

    /** How far the store's clock is ahead of ID time. */
    long lead;

    /** The forward step of the wall clock that ID time is about to follow. */
    long step;

    /** Set once running nodes have had their time to set a fence. */
    boolean listened;

    /** Set once the round has read the store's clock. */
    boolean timed;

    /** Set once the round has asked for a mark of life. */
    boolean marked;

    /** Set while a report is all that is left of the round. */
    boolean ending;

    /** The span of nextWorker, which the node has claimed in order to move to it. */
    Span next = Span.NONE;

    int nextWorker;
  }

  State(Rules rules) {
    this.rules = rules;
  }

  boolean held() {
    return !reserved.isNone();
  }

  /** Whether the node is past its first claim. */
  boolean member() {
    return joined || held();
  }

  /** Grows with uptime: a crash loop ties up little, and a settled node outlasts a long outage. */
  long reservation() {
    return min(max(seen.uptime, rules.minReservation), rules.outageBudget);
  }

  /** ID time, as it will be after this round's step. */
  long now() {
    return seen.now + round.step;
  }

  /** Does not trust ID time alone, which stands still in a suspended machine. */
  long latest() {
    return seen.now + max(round.lead, round.step);
  }

  /** A node may start after its last ID, after the fence, and in the present tick. */
  Span firstSpan() {
    return new Span(max(max(floor, notBefore), now() - tick + 1), now() + reservation());
  }

  /**
   * Whether another node, whose clock may run ahead, could have claimed the worker ID. A span that
   * was never confirmed counts as lapsed.
   */
  boolean lapsed() {
    return usableUntil == reserved.from
        || latest() + min(rules.skew(), reservation() / 2) >= usableUntil;
  }

  /** Whether the node may have had a successor that the store has forgotten. */
  boolean fencedOut() {
    return notBefore > usableUntil && lapsed();
  }

  /** Whether the cluster has given up the node's worker ID. */
  boolean outside() {
    return !workers.contains(worker);
  }

  /**
   * Why the node must give up its worker ID, or null. Once a span outside the range has lapsed, the
   * worker ID may be another cluster's. A span that began there after the resize was claimed from a
   * store that had lost data.
   */
  Reason barred() {
    if (fencedOut()) {
      return Reason.FENCED;
    }
    return outside() && (lapsed() || reserved.from > resizedAt + rules.skew())
        ? Reason.OUT_OF_RANGE
        : null;
  }

  /** Judges the second claim by what the node has read since it was written. */
  boolean mayMove() {
    return !round.next.isNone()
        && workers.contains(round.nextWorker)
        && notBefore <= round.next.from;
  }

  /** Whether any loss that other nodes know of has had time to become a fence. */
  boolean sure() {
    return round.listened || seen.uptime >= sureFrom;
  }

  /** Whether the fence is in force. */
  boolean fenced() {
    return now() < notBefore;
  }

  /** Also outlasts a reservation that was inherited from a node with a longer budget. */
  long fenceEnd() {
    return max(latest() + rules.fenceLength(), reserved.until);
  }

  /** The span in which a mark shows that the store has kept its writes until just now. */
  Span freshMarks() {
    return new Span(latest() - rules.freshFor(), latest() + Rules.REACTION);
  }

  /** The span in which a node that took this worker ID after a loss may have stamped our IDs. */
  Span exposed() {
    if (!held()) {
      return Span.NONE;
    }
    long from = max(reserved.from, renewedAt - rules.skew());
    return new Span(from, max(from, min(usableUntil, seen.now + Rules.MAX_QUEUE)));
  }

  /** The store's clock was read at some moment between the question and the answer. */
  boolean storeAgrees(long step) {
    return rules.maxSkew == 0
        || seen.storeTime == 0
        || (askedAt + step - rules.maxSkew <= seen.storeTime
            && seen.storeTime <= seen.now + step + rules.maxSkew);
  }
}
