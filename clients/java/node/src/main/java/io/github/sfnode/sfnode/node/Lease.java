package io.github.sfnode.sfnode.node;

import java.util.function.UnaryOperator;

/**
 * One owner's hold on one worker ID, as in the Go package lease. The owner moves the record's end
 * forward with a conditional write before it stamps any ID below it, and the next owner starts at
 * that end. Nothing rests on sessions, timeouts or clocks. {@link Records} decides each write.
 */
final class Lease {
  private static final int MAX_ATTEMPTS = 5;

  /** The worker ID is another node's. */
  static final class Taken extends Exception {
    private static final long serialVersionUID = 1L;

    final transient WorkerRecord record;

    Taken(WorkerRecord record) {
      this.record = record;
    }
  }

  final int worker;

  /** The record as last acknowledged. */
  WorkerRecord own;

  /**
   * Whether the last renewal met an older record. If that renewal succeeded, the store had lost
   * this lease's writes: it is a proof, and never a stale read.
   */
  boolean repairing;

  private final Store store;
  private final String path;

  /** Only {@link #mend} is safe on another holder's record, unless it has stopped for good. */
  Lease(Store store, String path, int worker, WorkerRecord own) {
    this.store = store;
    this.path = path;
    this.worker = worker;
    this.own = own;
  }

  /**
   * Takes the record if it is free. After an outage the claim may have been stored, and claiming
   * again with the same token finds it. A token that has got a lease must not be used again.
   */
  Lease claim(long now) throws Taken {
    update(stored -> Records.claim(stored, own, now));
    return this;
  }

  void renew(long until, long alive) throws Taken {
    repairing = false;
    if (released()) {
      throw Errors.REFUSED.of("the lease was released");
    }
    update(
        stored -> {
          WorkerRecord renewed = Records.renew(stored, own, until, alive);
          repairing = renewed != null && renewed.repairs > own.repairs;
          return renewed;
        });
  }

  /** Puts the record back if the store's is older, and returns whether it has proved that. */
  boolean mend() {
    return tryUpdate(stored -> Records.mend(stored, own));
  }

  /** The caller must have stopped issuing for good, with every ID before {@code unusedFrom}. */
  void release(long unusedFrom) {
    if (!released()) {
      tryUpdate(stored -> Records.release(stored, own, unusedFrom));
    }
  }

  /** Bars any further write: an empty token would match every later owner's released record. */
  private boolean released() {
    return own.token.isEmpty();
  }

  private boolean tryUpdate(UnaryOperator<WorkerRecord> decision) {
    try {
      update(decision);
      return true;
    } catch (Taken e) {
      return false;
    }
  }

  /** Writes at the version at which it saw the record, and believes only an acknowledged write. */
  private void update(UnaryOperator<WorkerRecord> decision) throws Taken {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      Store.Entry entry = store.get(path);
      WorkerRecord stored = entry.decode(WorkerRecord::of, new WorkerRecord());
      WorkerRecord next = decision.apply(stored);
      if (next == null) {
        throw new Taken(stored);
      }
      if (store.swap(entry, next.toJson())) {
        own = next;
        return;
      }
    }
    throw Store.contended(path);
  }
}
