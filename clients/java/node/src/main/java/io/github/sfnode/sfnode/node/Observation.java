package io.github.sfnode.sfnode.node;

/** The outcome of an action, with the clocks as read after it. */
final class Observation {
  /** How an action ended. */
  enum Outcome {
    DONE,
    /** Worth another try. A write that failed may have happened. */
    FAILED,
    /** Not cured by trying again at once: a full cluster, bad credentials or a damaged record. */
    REFUSED,
    /** The cluster, or for looking a fresh mark, was not found. */
    ABSENT,
    /** The cluster's record is from before a resize that the node knows of. */
    OLDER,
    /** A member was refused the write that would put back what the store seems to lack. */
    DISOWNED,
    /** The cluster has another layout or range than the node knows, and no resize explains it. */
    DIFFERENT,
    /** Another node wrote first: the cluster's record, or this node's worker record. */
    TAKEN,
    /** Renewing or mending succeeded over a record older than the node's last write. */
    REPAIRED,
    /** Resting ended early. */
    WOKEN,
    /** May come in any phase. */
    CLOSE_ASKED
  }

  Outcome outcome = Outcome.DONE;

  /** ID time. */
  long now;

  /** Monotonic time since the node started. */
  long uptime;

  /** How far the wall clock is ahead of ID time. It is 0 until the node is a member. */
  long wallLead;

  /** The fence, from reading, confirming and fencing. */
  long notBefore;

  /** The cluster's range, from reading and confirming. */
  Range workers;

  /** The time of its last change, from the same. */
  long resizedAt;

  /** From claiming. */
  int worker;

  /** The layout's unit of time, from reading. */
  long tick;

  /** The time under the node's name, from reading. */
  long recorded;

  /** From timing. */
  long storeTime;

  /** The worker record after claiming or renewing; if that is taken, the other node's. */
  Span span = Span.NONE;

  /** From stopping. It is later than the node's last ID. */
  long unusedFrom;
}
