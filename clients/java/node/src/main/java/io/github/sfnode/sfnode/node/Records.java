package io.github.sfnode.sfnode.node;

import static java.lang.Math.max;

import io.github.sfnode.sfnode.node.Observation.Outcome;

/**
 * What a node writes over a stored record, or null if it may not write. It follows records.go in
 * the Go package internal/protocol, which gives the reasons, and replays its test vectors.
 */
final class Records {
  /** How far ahead a released record may be and still be claimed. The new owner waits that out. */
  private static final long MAX_CLAIM_WAIT = 2000;

  private Records() {}

  /** Starts a reservation where the last one ends. */
  static WorkerRecord claim(WorkerRecord stored, WorkerRecord wanted, long now) {
    WorkerRecord claim = wanted.copy();
    if (stored.token.equals(wanted.token)) { // an earlier try, whose reply was lost
      claim.from = max(stored.from, wanted.from);
    } else if (stored.until <= now + (stored.token.isEmpty() ? MAX_CLAIM_WAIT : 0)) {
      // Starting after even an owner who used no time puts owners in order.
      claim.from = max(max(stored.until, stored.from + 1), wanted.from);
    } else {
      return null;
    }
    claim.until = max(max(stored.until, wanted.until), claim.from + 1);
    History.inherit(claim, stored);
    return claim;
  }

  /** Only the start tells a later owner: a release lowers the end. */
  static WorkerRecord renew(WorkerRecord stored, WorkerRecord own, long until, long alive) {
    if (!stored.token.equals(own.token) && stored.from >= own.from) {
      return null;
    }
    WorkerRecord renewed = writtenOver(stored, own);
    renewed.until = max(max(stored.until, own.until), until);
    if (renewed.repairs == own.repairs) {
      renewed.alive = alive;
    }
    return renewed;
  }

  static WorkerRecord release(WorkerRecord stored, WorkerRecord own, long unusedFrom) {
    if (!stored.token.equals(own.token)) {
      return null;
    }
    WorkerRecord released = writtenOver(stored, own);
    released.token = "";
    released.until = max(own.from, unusedFrom);
    return released;
  }

  /**
   * An older record is either a stale read, and the write will conflict, or lost data. So a repair
   * that lands proves a loss, and the count keeps that proof if the reply is lost.
   */
  private static WorkerRecord writtenOver(WorkerRecord stored, WorkerRecord own) {
    WorkerRecord next = own.copy();
    if (!stored.token.equals(own.token)
        || stored.until < own.until
        || stored.repairs > own.repairs) {
      next.repairs++;
      next.alive = 0;
    }
    return next;
  }

  /** Repairs a record from a journal, which may be stale or a copy. So it only raises. */
  static WorkerRecord mend(WorkerRecord stored, WorkerRecord known) {
    boolean sameOwner = stored.from == known.from && stored.token.equals(known.token);
    boolean lostRelease =
        stored.from == known.from && !stored.token.isEmpty() && known.token.isEmpty();
    // More repairs than the journal knows may be an earlier try of this one.
    if (stored.from < known.from
        || lostRelease
        || (sameOwner && (stored.until < known.until || stored.repairs > known.repairs))) {
      WorkerRecord mended = known.copy();
      mended.until = max(known.until, stored.until);
      mended.alive = 0;
      mended.repairs = max(known.repairs + 1, stored.repairs);
      return mended;
    }
    return null;
  }

  /** Judges the stored range by the one that a node knows. */
  static Outcome follow(Range stored, long storedResizedAt, Range known, long knownResizedAt) {
    if (storedResizedAt < knownResizedAt) {
      return Outcome.OLDER;
    }
    return storedResizedAt == knownResizedAt && !stored.equals(known)
        ? Outcome.DIFFERENT
        : Outcome.DONE;
  }
}
