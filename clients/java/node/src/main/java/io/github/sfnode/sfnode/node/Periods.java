package io.github.sfnode.sfnode.node;

import static java.util.stream.Collectors.toList;

import io.github.sfnode.sfnode.NumbersFormat;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.Comparator;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Tends the periods of a node's numbers, and removes the counters of old ones from the store. */
final class Periods {
  private static final Pattern DATED = Pattern.compile("\\{n@([0-9]{8})\\}");

  /** The counters of so many last days stay. */
  private static final int KEPT_DAYS = 3;

  private static final long SWEEP_EVERY = 6 * 3_600_000;

  private final List<Numbers> numbers = new CopyOnWriteArrayList<>();
  private final Guard guard;
  private final IdClock clock;
  private Deadline nextSweep = Deadline.in(0);

  Periods(Guard guard, IdClock clock) {
    this.guard = guard;
    this.clock = clock;
  }

  /** Returns the day, as yyyyMMdd, on which a counter's period ends, or 0 if it has none. */
  static long lastDay(String counter) {
    Matcher dated = DATED.matcher(counter);
    return dated.find() ? Long.parseLong(dated.group(1)) : 0;
  }

  void start() {
    guard.repeat(() -> numbers.forEach(Numbers::tend), 1000);
    guard.repeat(this::sweepIfDue, 1000);
  }

  Numbers add(NumbersFormat format) {
    Numbers added = new Numbers(format, guard, clock.wall);
    numbers.add(added);
    return added;
  }

  private void sweepIfDue() {
    Watch.Standing standing = guard.poller.standing();
    if (nextSweep.passed() && standing.sure && numbers.stream().anyMatch(Numbers::hasDate)) {
      nextSweep = Deadline.in(SWEEP_EVERY + ThreadLocalRandom.current().nextLong(SWEEP_EVERY));
      // No bar is ever undone, so it takes two clocks.
      long theirs = guard.zookeeperClock.getAsLong();
      Instant now = Instant.ofEpochMilli(Math.min(clock.wall.getAsLong(), theirs));
      if (standing.record.expired < dayOf(now, KEPT_DAYS)) {
        sweep(dayOf(now, 0));
      }
    }
  }

  private static long dayOf(Instant time, int daysBack) {
    return Long.parseLong(
        DateTimeFormatter.BASIC_ISO_DATE.format(
            time.atOffset(ZoneOffset.UTC).toLocalDate().minusDays(daysBack)));
  }

  /** The record first bars the old days, so that no node creates a removed counter again. */
  private void sweep(long today) {
    List<String> dated =
        guard.store.names().stream().filter(name -> lastDay(name) > 0).collect(toList());
    long expired =
        dated.stream()
            .map(Periods::lastDay)
            .filter(day -> day <= today)
            .distinct()
            .sorted(Comparator.reverseOrder())
            .skip(KEPT_DAYS)
            .findFirst()
            .orElse(0L);
    if (expired == 0) {
      return;
    }
    guard.edit(record -> record.expire(expired));
    Driver.pause(Watch.LAPSE + Watch.POLL_EVERY);
    for (String name : dated) {
      if (lastDay(name) <= expired && !Thread.currentThread().isInterrupted()) {
        if (guard.witness != null) {
          guard.witness.remove(name);
        }
        guard.store.remove(name);
      }
    }
  }

  void close() {
    numbers.forEach(Numbers::close);
  }
}
