package io.github.sfnode.sfnode.node;

import static java.lang.Math.max;

/**
 * One owner's hold on one worker ID, as in the Go package lease. The owner moves the record's end
 * forward with a conditional write before it stamps any ID below it, and the next owner starts at
 * that end. Nothing rests on sessions, timeouts or clocks.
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

  private interface Decision {
    WorkerRecord over(WorkerRecord stored) throws Taken;
  }

  final int worker;
  private final Store store;
  private final String path;

  /** The record as last acknowledged. */
  private WorkerRecord own;

  private Lease(Store store, String path, int worker) {
    this.store = store;
    this.path = path;
    this.worker = worker;
  }

  /**
   * Takes the record if it is free. After an outage the claim may have been stored, and claiming
   * again with the same token finds it. A token that has got a lease must not be used again.
   */
  static Lease claim(Store store, String path, int worker, WorkerRecord wanted, long now)
      throws Taken {
    Lease lease = new Lease(store, path, worker);
    lease.update(
        stored -> {
          WorkerRecord claim = wanted.copy();
          if (stored.token.equals(wanted.token)) {
            claim.from = max(stored.from, wanted.from);
          } else if (stored.freeAt(now)) {
            // Starting after even an owner who used no time puts owners in order.
            claim.from = max(max(stored.until, stored.from + 1), wanted.from);
          } else {
            throw new Taken(stored);
          }
          claim.until = max(max(stored.until, wanted.until), claim.from + 1);
          History.inherit(claim, stored);
          return claim;
        });
    return lease;
  }

  Span span() {
    return own.span();
  }

  String token() {
    return own.token;
  }

  /** Returns whether the store had lost this lease's writes. That is a proof, not a stale read. */
  boolean renew(long until, long alive) throws Taken {
    if (released()) {
      throw Errors.REFUSED.of("the lease was released");
    }
    long repairs = own.repairs;
    update(
        stored -> {
          // Only the start tells a later owner: a release lowers the end.
          if (!stored.token.equals(own.token) && stored.from >= own.from) {
            throw new Taken(stored);
          }
          WorkerRecord renewed = writtenOver(stored);
          renewed.until = max(max(stored.until, own.until), until);
          if (renewed.repairs == own.repairs) {
            renewed.alive = alive;
          }
          return renewed;
        });
    return own.repairs > repairs;
  }

  /** The caller must have stopped issuing for good, with every ID before {@code unusedFrom}. */
  void release(long unusedFrom) {
    if (released()) {
      return;
    }
    try {
      update(
          stored -> {
            if (!stored.token.equals(own.token)) {
              throw new Taken(stored);
            }
            WorkerRecord released = writtenOver(stored);
            released.token = "";
            released.until = max(own.from, unusedFrom);
            return released;
          });
    } catch (Taken expected) {
      // There is nothing left to give back.
    }
  }

  /** Bars any further write: an empty token would match every later owner's released record. */
  private boolean released() {
    return own.token.isEmpty();
  }

  /**
   * An older record is either a stale read, and the write will conflict, or lost data. So a repair
   * that lands proves a loss, and the count keeps that proof if the reply is lost.
   */
  private WorkerRecord writtenOver(WorkerRecord stored) {
    WorkerRecord next = own.copy();
    if (!stored.token.equals(own.token)
        || stored.until < own.until
        || stored.repairs > own.repairs) {
      next.repairs++;
      next.alive = 0;
    }
    return next;
  }

  /** Writes at the version at which it saw the record, and believes only an acknowledged write. */
  private void update(Decision decision) throws Taken {
    for (int attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      Store.Entry entry = store.get(path);
      WorkerRecord next = decision.over(entry.decode(WorkerRecord::of, new WorkerRecord()));
      if (store.swap(entry, next.toJson())) {
        own = next;
        return;
      }
    }
    throw Store.contended(path);
  }
}
