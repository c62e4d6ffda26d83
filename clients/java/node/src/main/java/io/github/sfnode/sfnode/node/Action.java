package io.github.sfnode.sfnode.node;

/** What the node must do next. Its phase says which other fields count. */
final class Action {
  /** A state of the machine, named by the one action that the node performs in it. */
  enum Phase {
    /** Reads the cluster's record and, before the first claim, the node's name record. */
    READING,
    /** Writes the cluster's record if it is absent, fenced up to {@code until}. */
    CREATING,
    /** Reads the store's clock. */
    TIMING,
    /** Puts back the journal's worker record and name record, if the store's are older. */
    MENDING,
    /** Searches for a worker record marked alive inside the span. */
    LOOKING,
    /** Waits for {@code length}, in which running nodes can set a fence. */
    LISTENING,
    /** Takes a worker ID that is free at {@code now}, for the span. */
    CLAIMING,
    /** Moves the end of the reservation to {@code until}. */
    RENEWING,
    /** Bars claims up to {@code until}. */
    FENCING,
    /** Puts back the ACL, and tells the counters that a write made at {@code from} was lost. */
    REPORTING,
    /** Reads the cluster's record again. */
    CONFIRMING,
    /** Lets callers use the span, and then moves ID time on by {@code length}. */
    ISSUING,
    /** Waits for {@code length}. */
    RESTING,
    /** Stops issuing with the present worker ID, for good. */
    STOPPING,
    /** Frees the worker ID from {@code from} on. */
    RELEASING,
    /** The node has closed, or was refused before it had joined. */
    ENDED
  }

  /** Why a node cannot go on. The first two pass on the error of the last action. */
  enum Reason {
    STORE_FAILED,
    STORE_REFUSED,
    NO_CLUSTER,
    OTHER_CLUSTER,
    FENCED,
    CLOCK_BEHIND,
    CLOCK_SKEW,
    WORKER_LOST,
    /** Stops a reservation that the store has forgotten, and does not let the node put back. */
    LOCKED_OUT,
    /** Stops a span whose worker ID may be another cluster's by now. */
    OUT_OF_RANGE,
    /** No worker ID inside the range could be claimed. The node issues on. */
    CANNOT_MOVE
  }

  final Phase phase;
  long from;
  long until;
  long now;
  long length;

  /** The mark for the record that claiming or renewing writes, or 0 for none. */
  long alive;

  /** Claiming starts from a random worker ID, as the usual one's record may have been lost. */
  boolean scatter;

  /** Claiming tries the journal's worker ID first. */
  boolean prefer;

  /** Issuing writes the name record and checks the member too. */
  boolean records;

  /** Releasing leaves the reservation to the next heir. */
  boolean keep;

  /** Resting ends early if the session or the worker record goes. */
  boolean watch;

  /** Issuing changes to the worker ID that was claimed last, after the node's last ID. */
  boolean move;

  /** Why the node is not renewing or joining, or null. */
  Reason reason;

  /** If the store has lost data, the span in which this node's IDs may have met another's. */
  Span loss;

  Action(Phase phase) {
    this.phase = phase;
  }

  Action span(long from, long until) {
    this.from = from;
    this.until = until;
    return this;
  }

  Action at(long now) {
    this.now = now;
    return this;
  }

  Action lasting(long length) {
    this.length = length;
    return this;
  }

  Action because(Reason reason) {
    this.reason = reason;
    return this;
  }
}
