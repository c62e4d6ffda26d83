package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;

/** Creates a declared counter that its store lacks, unless its name may have been in use. */
final class FirstUse {
  private final Guard guard;
  private final Witness ledgers;
  private final ZooKeeperCounters zookeeper;

  /** With the counters in ZooKeeper, the ledgers record only the names that are created. */
  FirstUse(Guard guard, Witness ledgers, ZooKeeperCounters zookeeper) {
    this.guard = guard;
    this.ledgers = ledgers;
    this.zookeeper = zookeeper;
  }

  /** The name was not used before since. Returns false if the counter is still absent. */
  boolean provide(String name, CounterSettings settings, long since, Deadline deadline) {
    long reached = guard.witness == null ? ledgers.reached(name) : 0;
    if (reached > 0) {
      if (zookeeper.advance(name, 0) == null) { // only a write shows that the read was not stale
        throw Errors.REWOUND.of(
            "it is gone, or in another store, though it had reached "
                + reached
                + ", and perhaps far more. Check this node's counter store, or run `sfnode segment"
                + " raise NAME --to N`, with N well above every ID in use");
      }
      return true;
    } else if (settings.start == 0) {
      return false;
    } else if (guard.witness != null && ledgers.finds(zookeeper.znode(name))) {
      throw Errors.REFUSED.of(
          "ZooKeeper has a counter of this name; bring it here with `sfnode segment move`");
    }
    create(name, settings, since, deadline);
    return true;
  }

  /** Listens first: nobody is there to say whether the name is new. */
  private void create(String name, CounterSettings settings, long since, Deadline deadline) {
    guard.poller.listen(deadline);
    Watch.Standing standing = guard.poller.standing();
    boolean witnessed = guard.witness != null && !guard.witness.isDown();
    long start = standing.record.firstStart(settings.start, since, witnessed);
    if (start == 0 || standing.owed) {
      throw Errors.REWOUND.of(
          "the store has lost writes, and may have lost a counter of this name. To create it, "
              + Rounds.REMEDY);
    } else if (!guard.store.create(name, start, settings.step)) {
      return;
    }
    // A ledger for each key and period of a number would double the znodes.
    if (guard.witness == null && !Counters.isOfNumber(name)) {
      ledgers.enter(name, start);
    }
  }

  /**
   * Lifts a declared counter that was created after a raise of all, and so has no floor. Every node
   * does it before its first range, as the creator may have paused through the loss and the raise.
   * A period that began after an unsettled loss gets only {@link Notice#after}, for those who do
   * not know when it began.
   */
  void keepMargin(String name, CounterSettings settings, long since, Deadline deadline) {
    if (settings.start == 0) {
      return;
    }
    guard.poller.refresh(deadline);
    StoreRecord record = guard.poller.standing().record;
    long start = record.firstStart(settings.start, since, false);
    long floor = start > settings.start ? start : 0;
    boolean due = floor > 0 || (start > 0 && record.doubts(Notice.NONE, 0));
    CounterStore.Row row = due ? guard.store.read(name) : null;
    if (row == null) {
      return;
    }
    Notice old = row.decode(Notice::of);
    if (old.floor > 0 || old.halted() || (floor == 0 && old.after >= record.lostAt)) {
      return;
    }
    if (row.next < floor) {
      guard.store.advance(name, floor - row.next);
    }
    Notice notice = new Notice(floor, 0, Math.max(old.after, record.lostAt), "", false, "");
    try {
      guard.store.reshape(name, row.shape, notice.toShape().toString());
    } catch (SfnodeException e) {
      if (floor > 0 || !Errors.REFUSED.matches(e)) { // or else this node can serve without it
        throw e;
      }
    }
  }
}
