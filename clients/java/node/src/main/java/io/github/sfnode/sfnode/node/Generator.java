package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeException;
import java.util.concurrent.atomic.AtomicLongArray;

/**
 * Stamps IDs for one worker ID, inside one span of reserved time. It reads no clock and never
 * waits. It is safe for concurrent use, and its IDs strictly increase whatever times it is given.
 *
 * <p>It hands out slots. A slot is {@code tick << sequenceBits | sequence}, and a negative one is a
 * refusal.
 */
final class Generator {
  static final long NOT_RESERVED = -1;

  /** Callers have already taken the next 5 seconds of IDs. */
  static final long OVERLOADED = -2;

  /** The layout has run out. */
  static final long EXHAUSTED = -3;

  /** How long after saturation past ticks are still filled, so that oversleeping costs nothing. */
  private static final long MAX_CATCH_UP = 10;

  /** The most shards over which quiet traffic is spread evenly. */
  private static final long MAX_SHARDS = 1024;

  private static final long STOPPED = Long.MIN_VALUE;
  private static final long NEVER = Long.MIN_VALUE;

  /**
   * The index of the lowest unused slot. Every call writes it, so it has a cache line to itself.
   */
  private static final int NEXT = 16;

  final Layout layout;
  final int worker;
  private final long epoch;
  private final long unit;
  private final int sequenceBits;
  private final int timeShift;
  private final int sequenceShift;
  private final long workerField;
  private final long from;
  private final long firstSlot;
  private final long queueTicks;
  private final long catchUpTicks;
  private final long spreadMask;
  private final long salt;
  private final AtomicLongArray slots = new AtomicLongArray(2 * NEXT);

  /** The first tick that is not reserved. */
  private volatile long boundTick;

  /** The last tick in which a caller had to wait. */
  private volatile long saturatedTick = NEVER;

  /** A time at which the next slot was neither stale nor ahead. */
  private volatile long settledAt = NEVER;

  /** The salt keeps two quiet nodes that share a worker ID by accident mostly apart. */
  Generator(Layout layout, int worker, long from, long salt) {
    this.layout = layout;
    this.worker = worker;
    this.from = from;
    this.salt = salt;
    epoch = layout.epoch().toEpochMilli();
    unit = layout.unit().toMillis();
    sequenceBits = layout.sequenceBits();
    timeShift = layout.workerBits() + sequenceBits;
    sequenceShift = layout.workerLast() ? layout.workerBits() : 0;
    workerField = (long) worker << (layout.workerLast() ? 0 : sequenceBits);
    firstSlot = Math.max(firstTickFrom(from) << sequenceBits, 1); // slot 0 could be ID 0
    queueTicks = Rules.MAX_QUEUE / unit;
    catchUpTicks = MAX_CATCH_UP / unit;
    // A long tick keeps half of its room, since running out there means a long wait.
    spreadMask =
        Math.min(1L << (unit > MAX_CATCH_UP ? sequenceBits - 1 : sequenceBits), MAX_SHARDS) - 1;
    slots.set(NEXT, firstSlot);
  }

  /** Refuses a layout that cannot stamp the present. */
  static void checkLayout(Layout layout, long now) {
    if (now < layout.epoch().toEpochMilli()) {
      throw Errors.REFUSED.of(Errors.time(now) + " is before the epoch of layout " + layout);
    }
    if (now >= end(layout)) {
      throw exhausted(layout);
    }
  }

  static SfnodeException exhausted(Layout layout) {
    return Errors.EXHAUSTED.of(
        "layout "
            + layout
            + " ends at "
            + Errors.time(end(layout))
            + "; new IDs need a layout with a later epoch or more time bits");
  }

  /**
   * Opens the ticks that start before a time that ZooKeeper has stored. Only the driver calls it.
   */
  void extend(long until) {
    long bound = Math.max(boundTick, firstTickFrom(until));
    boundTick = bound;
  }

  /** Ends issuing for good, and returns the time from which the span is unused. */
  long stop() {
    long next = slots.getAndUpdate(NEXT, slot -> slot | STOPPED) & ~STOPPED;
    if (next == firstSlot) {
      return from;
    }
    return epoch + Math.min((next - 1) >> sequenceBits, boundTick - 1) * unit + 1;
  }

  /** Takes one slot. When the present tick is full, it is of a later one. */
  long next(long now) {
    // After a millisecond's first call, one add will do, and it never has to be tried again.
    // A slot is unique however it was got; one that is not reserved is just skipped.
    if (settledAt == now) {
      long slot = slots.getAndIncrement(NEXT);
      boolean usable = slot >= 0 && slot >> sequenceBits < boundTick;
      if (usable && due(slot) <= now) {
        return slot;
      }
      settledAt = NEVER;
      if (usable) {
        saturatedTick = (now - epoch) / unit;
        return slot;
      }
    }
    long slot = take(now, 1);
    if (slot >= 0 && due(slot) <= now) {
      settledAt = now;
    }
    return slot;
  }

  /** Takes as many consecutive slots as {@link #count} says, and returns the first. */
  long take(long now, int wanted) {
    long nowTick = (now - epoch) / unit;
    long bound = boundTick;
    if (now < epoch || nowTick >= bound) {
      return refusal(nowTick);
    }
    while (true) {
      long next = slots.get(NEXT);
      long slot = next;
      long tick = next >> sequenceBits;
      if (next < 0 || tick >= bound) {
        return refusal(tick);
      } else if (tick > nowTick + queueTicks) {
        return OVERLOADED;
      } else if (tick > nowTick) {
        saturatedTick = nowTick;
      } else if (tick < nowTick && saturatedTick < nowTick - catchUpTicks) {
        slot = nowTick << sequenceBits | quietStart(nowTick);
      }
      if (wanted == 0 || slots.compareAndSet(NEXT, next, slot + count(slot, wanted))) {
        return slot;
      }
    }
  }

  /** How many of the wanted slots, from this one on, lie in its tick. */
  int count(long slot, int wanted) {
    return (int) Math.min(wanted, (1L << sequenceBits) - sequence(slot));
  }

  long id(long slot) {
    return (slot >> sequenceBits) << timeShift | workerField | sequence(slot) << sequenceShift;
  }

  /** The caller holds the slot's ID back until this time. */
  long due(long slot) {
    return epoch + (slot >> sequenceBits) * unit;
  }

  private long sequence(long slot) {
    return slot & ((1L << sequenceBits) - 1);
  }

  /** Starting at 0 would send nearly every ID of a quiet node to the same shard of id % shards. */
  private long quietStart(long tick) {
    long hash = (tick << timeShift | workerField) ^ salt;
    for (int i = 0; i < 3; i++) {
      hash = (hash ^ hash >>> 32) * 0x9e3779b97f4a7c15L; // 2^64 over the golden ratio
    }
    return hash >>> 32 & spreadMask;
  }

  private long refusal(long tick) {
    return tick >= endTick(layout) ? EXHAUSTED : NOT_RESERVED;
  }

  private long firstTickFrom(long time) {
    return time <= epoch ? 0 : Math.min((time - epoch - 1) / unit + 1, endTick(layout));
  }

  /** Stops short of the sign bit in an unsigned layout. */
  private static long endTick(Layout layout) {
    return 1L << Math.min(layout.timeBits(), 63 - layout.workerBits() - layout.sequenceBits());
  }

  private static long end(Layout layout) {
    return layout.epoch().toEpochMilli() + endTick(layout) * layout.unit().toMillis();
  }
}
