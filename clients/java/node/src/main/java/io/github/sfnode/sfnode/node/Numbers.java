package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.NumbersFormat;
import io.github.sfnode.sfnode.NumbersFormat.Series;
import io.github.sfnode.sfnode.SfnodeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.LongSupplier;

/**
 * Issues the numbers of one format, such as {@code ORD20261230-000123}. They are unique across all
 * nodes and daemons that share the counters' store. It is safe for concurrent use.
 */
public final class Numbers {
  static final int MAX_KEYS = 20_000;

  private static final CounterSettings SETTINGS = CounterSettings.defaults().step(4);

  /** A range lasts about so many milliseconds. That bounds both a gap and an unnoticed outage. */
  private static final long COVER = 10_000;

  /** So long before a period its first ranges are fetched, and so long after it they are kept. */
  private static final Duration LEAD = Duration.ofMinutes(5);

  /** So many keys are prepared in a second, which fits all of them into the lead. */
  private static final int PREPARED_AT_ONCE = 100;

  /** No zone is further ahead of UTC, with the lead and some error of a clock added. */
  private static final Duration EARLIEST_ZONE = Duration.ofHours(15);

  /** One key in one period. */
  private static final class Entry {
    final Series series;
    final Counter counter;
    volatile boolean used;
    volatile boolean warned;

    Entry(Series series, Counter counter) {
      this.series = series;
      this.counter = counter;
    }
  }

  /** The keys of the period that holds one second of the clock. */
  private static final class Second {
    final long unixTime;
    final Map<String, Entry> entries;

    Second(long unixTime, Map<String, Entry> entries) {
      this.unixTime = unixTime;
      this.entries = entries;
    }
  }

  private final NumbersFormat format;
  private final Guard guard;
  private final LongSupplier wallClock;
  private final long warnFrom;

  /** The open periods by their start. A format with no key has the empty one. */
  private final Map<LocalDateTime, Map<String, Entry>> periods = new HashMap<>();

  private volatile Second latest;
  private boolean closed;

  Numbers(NumbersFormat format, Guard guard, LongSupplier wallClock) {
    this.format = format;
    this.guard = guard;
    this.wallClock = wallClock;
    warnFrom = format.limit() - format.limit() / 5;
  }

  /**
   * Returns a new number, with the date at which the call began. It waits as {@link Counter#nextId}
   * does.
   *
   * @return the number
   * @throws SfnodeException as {@link Counter#nextId} does, and with the code {@code exhausted} if
   *     the count no longer fits its width
   * @throws IllegalArgumentException if the format has {@code {key}}
   */
  public String next() {
    return issue(null);
  }

  /**
   * Is {@link #next()} for a format with {@code {key}}. A node serves up to 20,000 keys of a format
   * in one period.
   *
   * @param key 1 to 64 printable ASCII or Chinese characters, such as a tenant. Keys that differ
   *     only in case share one count
   * @return the number
   * @throws IllegalArgumentException if the key is invalid, or the format has none
   */
  public String next(String key) {
    Options.require(!Objects.requireNonNull(key, "key").isEmpty(), "the key is empty");
    return issue(key);
  }

  private String issue(String key) {
    try {
      return issueAt(wallClock.getAsLong(), key);
    } catch (SfnodeException e) {
      if (!Errors.SHUTTING_DOWN.matches(e)) {
        throw e;
      }
      return issueAt(wallClock.getAsLong(), key); // a jump of the clock may have closed the period
    }
  }

  private String issueAt(long now, String key) {
    Second second = latest;
    if (second == null || second.unixTime != now / 1000) {
      second = enter(now);
    }
    Entry entry = second.entries.get(key == null ? "" : key);
    entry = entry != null ? entry : open(Instant.ofEpochMilli(now), key);
    if (!entry.used) {
      entry.used = true;
    }
    long count = entry.counter.nextId();
    if (count >= warnFrom && !entry.warned) {
      entry.warned = true;
      guard.log.warn(
          "counter "
              + Json.quote(entry.series.counter())
              + " has reached "
              + count
              + " of "
              + format.limit()
              + "; widen {n} in "
              + format
              + " before it is exhausted");
    }
    return entry.series.number(count);
  }

  private synchronized Second enter(long now) {
    latest = new Second(now / 1000, entriesAt(Instant.ofEpochMilli(now)));
    return latest;
  }

  private Map<String, Entry> entriesAt(Instant time) {
    if (closed) {
      throw Counters.closed();
    }
    return periods.computeIfAbsent(format.periodAt(time), absent -> new ConcurrentHashMap<>());
  }

  private synchronized Entry open(Instant time, String key) {
    Series series = format.series(time, key);
    Options.require(
        !Reserved.isReserved(series.counter()),
        "the name " + Json.quote(series.counter()) + " is kept for sfnode's own records");
    Map<String, Entry> entries = entriesAt(time);
    Entry entry = entries.get(key == null ? "" : key);
    if (entry == null) {
      if (entries.size() >= MAX_KEYS) {
        throw Errors.EXHAUSTED.of(
            "this node already serves " + MAX_KEYS + " keys of " + format + ", which is the most");
      }
      Counter.Bounds bounds = boundsOf(series, format.periodAt(time));
      entry = new Entry(series, new Counter(series.counter(), SETTINGS, bounds, guard));
      entries.put(key == null ? "" : key, entry);
    }
    return entry;
  }

  private Counter.Bounds boundsOf(Series series, LocalDateTime start) {
    Counter.Bounds bounds = new Counter.Bounds();
    bounds.limit = format.limit();
    bounds.cover = () -> COVER;
    if (format.hasDate()) {
      long end = series.end().atZone(format.zone()).toInstant().toEpochMilli();
      bounds.cover = () -> Math.min(COVER, Math.max(end - wallClock.getAsLong(), 0));
      bounds.since = start.minus(EARLIEST_ZONE).toInstant(ZoneOffset.UTC).toEpochMilli();
      bounds.day = Periods.lastDay(series.counter());
    }
    return bounds;
  }

  /** Prepares the next period for the keys of this one, and closes those that are over. */
  synchronized void tend() {
    if (closed || !format.hasDate()) {
      return;
    }
    Instant now = Instant.ofEpochMilli(wallClock.getAsLong());
    Instant soon = now.plus(LEAD);
    Map<String, Entry> present = entriesAt(now);
    Map<String, Entry> coming = entriesAt(soon);
    if (!format.periodAt(soon).equals(format.periodAt(now))) {
      int most = Math.min(coming.size() + PREPARED_AT_ONCE, MAX_KEYS);
      present.forEach(
          (key, entry) -> {
            Entry next = coming.get(key);
            if (next == null && entry.used && coming.size() < most) {
              next = open(soon, format.hasKey() ? key : null);
            }
            if (next != null) {
              next.counter.anticipate(entry.counter.stepFor(COVER));
            }
          });
    }
    for (LocalDateTime start : periods.keySet().toArray(new LocalDateTime[0])) {
      if (!start.equals(format.periodAt(now))
          && !start.equals(format.periodAt(soon))
          && !start.equals(format.periodAt(now.minus(LEAD)))) {
        latest = null;
        periods.remove(start).values().forEach(entry -> entry.counter.close());
      }
    }
  }

  boolean hasDate() {
    return format.hasDate();
  }

  synchronized void close() {
    closed = true;
    periods.values().forEach(entries -> entries.values().forEach(entry -> entry.counter.close()));
  }
}
