package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Queue;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.function.LongSupplier;
import java.util.function.UnaryOperator;

/**
 * Keeps the counters of one store from going back, as Go's counterstore.Guard does. It has their
 * threads, and looks at a counter when a poll calls for it. It is safe for concurrent use.
 */
final class Guard {
  private static final int FETCHERS = 16;
  private static final int LOOKERS = 16;

  /** The pause between looks at one open counter after another, for changes made by hand. */
  private static final long PATROL_EVERY = 2000;

  final CounterStore store;
  final Log log;
  final Poller poller = new Poller(this);
  final CounterJournal journal;
  final FirstUse firstUse;
  final LongSupplier zookeeperClock;

  /** Is null if the store is ZooKeeper itself. */
  final Witness witness;

  private final long began = System.nanoTime();
  private final ScheduledExecutorService fetchers = pool("fetch", FETCHERS);
  private final ScheduledExecutorService lookers = pool("look", LOOKERS);
  private final ScheduledExecutorService chores = pool("counters", 5);

  /** The counters that are open or remembered. */
  final Map<String, Rounds> known = new HashMap<>();

  /** Those to look at, and whether to read their graves. */
  private final Map<Rounds, Boolean> due = new LinkedHashMap<>();

  private final Queue<Rounds> patrol = new ArrayDeque<>();

  /** Has the node's last range. */
  Rounds last;

  private long uses;

  /** Is null if the store is ZooKeeper itself. */
  private final JdbcCounters table;

  /** The witness may lack what some counters have reached. */
  private volatile boolean witnessBehind = true;

  Guard(Options options, Connection connection, Log log) {
    Link link = Link.borrowedFrom(connection);
    Store znodes = new Store(connection, options.acl, options.seal);
    String directory = ZooKeeperCounters.clusterPath(options) + "/segments";
    ZooKeeperCounters zookeeper = new ZooKeeperCounters(link, znodes, options.ensemble, directory);
    Witness ledgers = new Witness(link, znodes, options, log);
    table =
        options.counterPool == null
            ? null
            : new JdbcCounters(options.counterPool, options.counterTable);
    store = table == null ? zookeeper : table;
    witness = table == null ? null : ledgers;
    firstUse = new FirstUse(this, ledgers, zookeeper);
    String members = ZooKeeperCounters.clusterPath(options) + "/members";
    zookeeperClock = () -> link.call(zk -> zk.setData(members, null, Store.ANY_VERSION)).getMtime();
    this.log = log;
    journal = new CounterJournal(this, options.stateDir);
  }

  /** Once it is shut down it drops new work. */
  private static ScheduledExecutorService pool(String job, int size) {
    ScheduledThreadPoolExecutor pool =
        new ScheduledThreadPoolExecutor(
            size, Threads.named(job), new ThreadPoolExecutor.DiscardPolicy());
    pool.setKeepAliveTime(10_000, MILLISECONDS);
    pool.allowCoreThreadTimeOut(true);
    return pool;
  }

  void start() {
    chores.execute(poller::run);
    repeat(journal::write, CounterJournal.WRITE_EVERY);
    repeat(this::patrol, PATROL_EVERY);
    if (witness != null) {
      repeat(this::mendWitness, Watch.POLL_EVERY / 2);
      repeat(this::tellWitness, Watch.POLL_EVERY);
    }
  }

  void repeat(Runnable chore, long pause) {
    Runnable lasting =
        () -> {
          try {
            chore.run();
          } catch (RuntimeException | OutOfMemoryError e) {
            log.warn("a task of the counters failed, and will run again: " + e);
          }
        };
    Object unused = chores.scheduleWithFixedDelay(lasting, pause, pause, MILLISECONDS);
  }

  void fetchLater(Runnable fetch, long pause) {
    Object unused = fetchers.schedule(fetch, pause, MILLISECONDS);
  }

  long uptime() {
    return (System.nanoTime() - began) / IdClock.NANOS_PER_MILLI;
  }

  /** Returns a counter with all that the node remembers of it. */
  synchronized Rounds open(String name, long since, long day, Runnable owner) {
    Rounds rounds = known.computeIfAbsent(name, absent -> new Rounds(name, this));
    rounds.used = ++uses;
    rounds.owners.add(owner);
    rounds.memory.since = Math.max(rounds.memory.since, since);
    rounds.memory.day = Math.max(rounds.memory.day, day);
    return rounds;
  }

  /** Leaves only the counter's memory, for as long as the journal has room. */
  void close(Rounds rounds, Runnable owner) {
    rounds.owners.remove(owner);
    journal.changed();
  }

  synchronized void publish(Rounds rounds, Lane lane, Lane.Move move) {
    lane.memory.since = rounds.memory.since;
    lane.memory.day = rounds.memory.day;
    rounds.memory = lane.memory.copy();
    rounds.seen = lane.memory.seen;
    rounds.drop = Math.max(rounds.drop, lane.drop);
    rounds.retired = move.reason == Lane.Reason.DELETED || move.reason == Lane.Reason.MOVED;
    if (move.phase == Lane.Phase.SERVING) {
      last = rounds;
      rounds.used = ++uses;
      journal.changed();
      if (move.unstamped) {
        poller.stampSoon();
      }
    } else if (move.phase == Lane.Phase.PROVING) {
      poller.prove(lane.memory.lostAt, move.blind);
    }
  }

  /** Changes the store's record. It looks first, since its stamps could hide a loss. */
  void edit(UnaryOperator<StoreRecord> change) {
    poller.refresh(Deadline.in(CounterStore.CALL_TIMEOUT));
    Reserved.editRecord(store, change);
  }

  /** Makes the looks that a poll calls for. */
  void follow(Watch.News news) {
    StoreRecord record = poller.standing().record;
    boolean stops = news.loss && (witness == null || record.blind);
    boolean everything = news.changed.contains(StoreRecord.EVERYTHING);
    Queue<Runnable> owners = new ArrayDeque<>();
    synchronized (this) {
      if (news.back && last != null) {
        due.put(last, true);
      }
      if (news.loss || !news.changed.isEmpty()) {
        for (Rounds rounds : known.values()) {
          boolean open = !rounds.owners.isEmpty();
          boolean named = news.changed.contains(rounds.tag);
          if (news.loss || (open && (everything || named))) {
            due.merge(rounds, named, Boolean::logicalOr);
          }
          if (stops) {
            rounds.drop = Math.max(rounds.drop, rounds.seen);
            owners.addAll(rounds.owners);
          }
        }
      }
    }
    owners.forEach(Runnable::run);
    if (stops && !record.settled) {
      log.error(
          store + " has lost writes, so its counters answer rewound. To resume, " + Rounds.REMEDY);
    }
    lookAtDue();
  }

  /** A look that does not finish is due again after the next poll. */
  private synchronized void lookAtDue() {
    if (poller.heard()) {
      due.forEach(
          (rounds, readsGrave) ->
              lookers.execute(
                  () -> {
                    if (!poller.heard() || !rounds.look(readsGrave)) {
                      lookAgain(rounds, readsGrave);
                    }
                  }));
      due.clear();
    }
  }

  private synchronized void lookAgain(Rounds rounds, boolean readsGrave) {
    if (rounds.equals(known.get(rounds.name))) {
      due.merge(rounds, readsGrave, Boolean::logicalOr);
    }
  }

  private synchronized void patrol() {
    if (patrol.isEmpty()) {
      known.values().stream().filter(rounds -> !rounds.owners.isEmpty()).forEach(patrol::add);
    }
    if (!patrol.isEmpty()) {
      lookAgain(patrol.remove(), false);
    }
  }

  /** A witness that is back hears of the ranges that it has missed. */
  private void mendWitness() {
    if (witness.comesBack()) {
      witnessBehind = true;
      synchronized (this) {
        known.values().forEach(rounds -> lookAgain(rounds, false));
      }
    }
  }

  private void tellWitness() {
    if (witnessBehind && !witness.isDown() && poller.heard()) {
      witnessBehind = false;
      try {
        witness.catchUp(table);
      } catch (SfnodeException e) {
        witnessBehind = true;
        Driver.pause(CounterStore.CALL_TIMEOUT);
      }
    }
  }

  void close() {
    chores.shutdownNow();
    fetchers.shutdownNow();
    lookers.shutdownNow();
    store.close();
    if (witness != null) {
      witness.close();
    }
    Threads.stop(chores);
    journal.close();
  }
}
