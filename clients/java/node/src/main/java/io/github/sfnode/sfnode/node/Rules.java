package io.github.sfnode.sfnode.node;

/** What stays fixed through a node's life, and the lengths that follow from it. */
final class Rules {
  static final long DEFAULT_MIN_RESERVATION = 30_000;
  static final long DEFAULT_OUTAGE_BUDGET = 600_000;
  static final long DEFAULT_MAX_SKEW = 10_000;

  /** The least step of the wall clock that is worth following. */
  static final long MIN_STEP = 20;

  static final long MAX_HEARTBEAT = 3000;

  /** Well under the reaction, so that running nodes reach a returning store before a newcomer. */
  static final long MAX_RETRY_PAUSE = 250;

  /** How long a node gets for a round. */
  static final long REACTION = 1000;

  /** How long a node gets to connect again, prove a loss and set the fence. */
  static final long WOKEN_REACTION = 4000;

  /** The longest time between two writes of the name record. */
  static final long RECORDS_INTERVAL = 60_000;

  /** How far a clock may be behind its name record and still be waited for. */
  static final long MAX_RESTART_WAIT = 2000;

  /** How far ahead of the present the generator hands out IDs. */
  static final long MAX_QUEUE = 5000;

  long minReservation;
  long outageBudget;

  /** How far the node's clock may be from the store's; 0 turns the check off. */
  long maxSkew;

  boolean noCreate;

  /** The store lists live members. ZooKeeper does; the shared test vectors cover others too. */
  boolean roster = true;

  /** The store wakes a resting node whose session or record is gone. */
  boolean watched = true;

  long heartbeat() {
    return Math.min(MAX_HEARTBEAT, outageBudget / 4);
  }

  /** How long a newcomer listens. */
  long patience() {
    return watched ? WOKEN_REACTION : freshFor();
  }

  /** How old the last write of a healthy node can be. */
  long freshFor() {
    return heartbeat() + REACTION;
  }

  /** How far another node's clock may be from this one's. */
  long skew() {
    return maxSkew == 0 ? DEFAULT_MAX_SKEW : maxSkew;
  }

  /** Outlasts any reservation that was made before the loss. */
  long fenceLength() {
    return outageBudget + skew();
  }
}
