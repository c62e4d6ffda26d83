package io.github.sfnode.sfnode.node;

import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;

/** What a node remembers of its counters from one process to the next. It is evidence only. */
final class CounterJournal {
  static final long WRITE_EVERY = 100;

  /**
   * Bounds the counters in an entry, and the closed ones in memory. The pulse stands for others.
   */
  private static final int MAX_REMEMBERED = 1000;

  private final Guard guard;

  /** Is null if the journal is off. */
  private final Path stateDir;

  /** Is null until it is loaded. */
  private volatile Journal journal;

  private volatile boolean changed;
  private long writtenPulse;
  private boolean closed;

  CounterJournal(Guard guard, Path stateDir) {
    this.guard = guard;
    this.stateDir = stateDir;
  }

  /**
   * Takes in what all holders on this host remember, once. Finding the store's address may fail.
   */
  void load() {
    if (journal != null) {
      return;
    }
    String address = stateDir == null ? "" : guard.store.address();
    synchronized (this) {
      if (closed) {
        throw Counters.closed();
      }
      Journal opened = new Journal(stateDir, "counters", address, "", guard.log);
      opened.entries().forEachOrdered(this::takeIn);
      journal = opened;
    }
  }

  private void takeIn(Json entry) {
    try {
      guard.poller.resume(entry.number("lostAt", 0), entry.number("pulse", 0));
      for (Json counter : entry.objects("counters")) {
        if (!counter.has("shape")) { // which only an interleaved counter has
          takeIn(counter.string("name"), Memory.of(counter), counter.number("step", 0));
        }
      }
    } catch (IllegalArgumentException expected) {
      // A damaged journal stops nothing.
    }
  }

  private void takeIn(String name, Memory remembered, long step) {
    synchronized (guard) {
      Rounds rounds = guard.known.computeIfAbsent(name, absent -> new Rounds(name, guard));
      if (rounds.used == 0) {
        rounds.used = -guard.known.size();
      }
      Memory merged = rounds.memory.merge(remembered);
      merged.since = Math.max(rounds.memory.since, remembered.since);
      merged.day = Math.max(rounds.memory.day, remembered.day);
      rounds.memory = merged;
      rounds.step = rounds.step == 0 ? step : rounds.step;
      guard.last = guard.last == null ? rounds : guard.last;
    }
  }

  void changed() {
    changed = true;
  }

  synchronized void write() {
    long pulse = guard.poller.pulse();
    if (journal != null && !closed && (changed || pulse != writtenPulse)) {
      changed = false;
      writtenPulse = pulse;
      journal.post(remember(), Journal.Purpose.EVIDENCE);
    }
  }

  /** Also forgets the closed counters for which the entry has no room. */
  private Json remember() {
    StoreRecord record = guard.poller.standing().record;
    Json entry = guard.poller.toJson();
    List<Json> counters = new ArrayList<>();
    synchronized (guard) {
      List<Rounds> latestFirst = new ArrayList<>(guard.known.values());
      latestFirst.sort(Comparator.comparingLong(rounds -> -rounds.used));
      for (Rounds rounds : latestFirst) {
        boolean matters =
            rounds.memory.seen > 0 && !rounds.retired && !rounds.memory.expired(record);
        if (matters && counters.size() < MAX_REMEMBERED) {
          Json counter = new Json().put("name", rounds.name);
          counters.add(rounds.memory.addTo(counter).putIfSet("step", rounds.step));
        } else if (rounds.owners.isEmpty()) {
          guard.known.remove(rounds.name);
        }
      }
    }
    return entry.putIfSet("counters", counters);
  }

  synchronized void close() {
    write();
    closed = true;
    if (journal != null) {
      journal.close();
    }
  }
}
