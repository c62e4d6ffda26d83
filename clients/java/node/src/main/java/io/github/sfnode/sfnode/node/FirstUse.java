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

  /** Returns what the record of names knows of a counter, or 0. A witness is read each round. */
  long recorded(String name) {
    return guard.witness == null ? ledgers.reached(name) : 0;
  }

  /**
   * Listens first: nobody is there to say whether the name is new. It was not used before since.
   * Returns false if the counter is not declared.
   */
  boolean create(String name, CounterSettings settings, long since, Deadline deadline) {
    if (settings.start == 0) {
      return false;
    } else if (guard.witness != null && ledgers.finds(zookeeper.znode(name))) {
      throw Errors.REFUSED.of(
          "ZooKeeper has a counter of this name; bring it here with `sfnode segment move`");
    }
    guard.poller.listen(deadline);
    Watch.Standing standing = guard.poller.standing();
    boolean witnessed = guard.witness != null && !guard.witness.isDown();
    long start = standing.record.firstStart(settings.start, since, witnessed);
    if (start == 0 || standing.owed) {
      throw Errors.REWOUND.of(
          "the store has lost writes, and may have lost a counter of this name. To create it, "
              + Rounds.REMEDY);
    }
    // A ledger for each key and period of a number would double the znodes.
    if (guard.store.create(name, start, settings.step)
        && guard.witness == null
        && !Counters.isOfNumber(name)) {
      ledgers.enter(name, start);
    }
    // A loss that came meanwhile would otherwise be news, and mark the counter.
    guard.poller.refresh(deadline);
    return true;
  }

  /** Notes that a period began after an unsettled loss, for those who do not know when it began. */
  void clearPeriod(String name, long since) {
    StoreRecord record = guard.poller.standing().record;
    boolean due = record.doubts(Notice.NONE, 0) && !record.doubts(Notice.NONE, since);
    CounterStore.Row row = due ? guard.store.read(name) : null;
    if (row == null) {
      return;
    }
    Notice old = row.decode(Notice::of);
    if (old.floor > 0 || old.halted() || old.after >= record.lostAt) {
      return;
    }
    Notice notice = new Notice(0, 0, record.lostAt, "", false, "");
    try {
      guard.store.reshape(name, row.shape, notice.toShape().toString());
    } catch (SfnodeException e) {
      if (!Errors.REFUSED.matches(e)) { // or else this node can serve without it
        throw e;
      }
    }
  }
}
