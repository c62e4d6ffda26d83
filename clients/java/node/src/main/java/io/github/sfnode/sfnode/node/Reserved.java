package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.node.CounterStore.Row;
import java.util.Locale;
import java.util.function.UnaryOperator;

/** The store's record and the graves. They are counters, so that every store can keep them. */
final class Reserved {
  static final String RECORD = "sfnode:store";
  private static final String GRAVE = "sfnode:lost:";

  private Reserved() {}

  static boolean isReserved(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return lower.equals(RECORD) || lower.startsWith(GRAVE);
  }

  private static String graveName(String name) {
    String grave = GRAVE + name;
    return grave.codePointCount(0, grave.length()) <= Counters.MAX_NAME_LENGTH
            && !name.startsWith("#")
        ? grave
        : GRAVE + "#" + Origin.sha256(name);
  }

  /** Returns the value that a counter had when it vanished, or 0. */
  static long grave(CounterStore store, String name) {
    Row grave = store.read(graveName(name));
    return grave == null ? 0 : grave.next;
  }

  /** May leave the grave too high if two nodes race, which costs only a gap. */
  static void bury(CounterStore store, String name, long reached, long step) {
    long kept = Math.min(Math.max(step, 1), CounterSettings.MAX_STEP);
    long lacking = store.create(graveName(name), reached, kept) ? 0 : reached - grave(store, name);
    if (lacking > 0) {
      store.advance(graveName(name), lacking);
    }
  }

  /** Makes the record, which a stamp has found absent, and stamps it. */
  static Row stampAnew(CounterStore store) {
    store.create(RECORD, StoreRecord.firstPulse(System.currentTimeMillis()), 1);
    return present(store.advance(RECORD, 1));
  }

  /** Returns the record after a stamp that follows the change. */
  static Row editRecord(CounterStore store, UnaryOperator<StoreRecord> change) {
    Row stored = store.advance(RECORD, 1);
    for (stored = stored == null ? stampAnew(store) : stored; ; ) {
      StoreRecord record = stored.decode(StoreRecord::of);
      String wanted = change.apply(record).encode();
      if (wanted.equals(record.encode())) {
        return stored;
      }
      stored = present(store.reshape(RECORD, stored.shape, wanted));
      if (stored.shape.equals(wanted)) {
        return present(store.advance(RECORD, 1));
      }
    }
  }

  private static Row present(Row record) {
    if (record == null) {
      throw Errors.NOT_FOUND.of("the store's record " + RECORD + " has just vanished");
    }
    return record;
  }
}
