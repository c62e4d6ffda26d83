package io.github.sfnode.sfnode.node;

/** What a node remembers of a counter, also once that is closed: Go's counter.Memory. */
final class Memory {
  /** The highest value that the counter has shown, and which counter of its name that was. */
  long seen;

  long born;

  /** The end of the node's last range. A witness below it is not complete. */
  long granted;

  /** The store's last loss, as far as the lane has taken it in. */
  long lostAt;

  /** What the counter had reached before a loss. It gives no range until its floor is that high. */
  long lost;

  /** The counter of a period was not used before since, and expires with its last day. */
  long since;

  long day;

  static Memory of(Json json) {
    Memory memory = new Memory();
    memory.seen = json.number("seen", 0);
    memory.born = json.number("born", 0);
    memory.granted = json.number("granted", 0);
    memory.lostAt = json.number("lostAt", 0);
    memory.lost = json.number("lost", 0);
    memory.since = json.number("since", 0);
    memory.day = json.number("day", 0);
    return memory;
  }

  Json addTo(Json json) {
    return json.putIfSet("seen", seen)
        .putIfSet("born", born)
        .putIfSet("granted", granted)
        .putIfSet("lostAt", lostAt)
        .putIfSet("lost", lost)
        .putIfSet("since", since)
        .putIfSet("day", day);
  }

  Memory copy() {
    Memory copy = new Memory();
    copy.seen = seen;
    copy.born = born;
    copy.granted = granted;
    copy.lostAt = lostAt;
    copy.lost = lost;
    copy.since = since;
    copy.day = day;
    return copy;
  }

  /** Returns what two holders remember together. */
  Memory merge(Memory other) {
    boolean behind = lostAt < other.lostAt || (lostAt == other.lostAt && seen < other.seen);
    Memory later = (behind ? other : this).copy();
    Memory earlier = (behind ? this : other).copy();
    earlier.learn(later.lostAt);
    later.lost = Math.max(later.lost, earlier.lost);
    later.granted = Math.max(later.granted, earlier.granted);
    return later;
  }

  /** Takes in a loss. All that was seen until then may be forgotten. */
  void learn(long loss) {
    if (loss > lostAt) {
      lostAt = loss;
      lost = since <= loss ? Math.max(lost, seen) : lost;
    }
  }

  boolean expired(StoreRecord record) {
    return day > 0 && day <= record.expired;
  }
}
