package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.sfnode.sfnode.NumbersFormat;
import io.github.sfnode.sfnode.SfnodeException;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.regex.Pattern;

/**
 * A node's counters and numbers. Until the first is asked for, it has no thread and does no I/O.
 */
final class Counters {
  static final int MAX_NAME_LENGTH = 128;

  private static final Pattern NAME =
      Pattern.compile("(?!\\p{Z})\\P{Cc}{1," + MAX_NAME_LENGTH + "}(?<!\\p{Z})");

  private final Map<String, Counter> counters = new ConcurrentHashMap<>();
  private final Map<List<Object>, Numbers> numbers = new ConcurrentHashMap<>();
  private final Guard guard;
  private final Periods periods;
  private boolean started;
  private boolean closed;

  Counters(Options options, Connection connection, IdClock clock, Log log) {
    guard = new Guard(options, connection, log);
    periods = new Periods(guard, clock);
  }

  static SfnodeException closed() {
    return Errors.SHUTTING_DOWN.of("the node is closed");
  }

  static boolean isName(String name) {
    return NAME.matcher(name).matches() && UTF_8.newEncoder().canEncode(name);
  }

  static boolean isOfNumber(String name) {
    return name.contains("{n}") || name.contains("{n@");
  }

  Counter counter(String name) {
    Counter counter = counters.get(name);
    return counter != null ? counter : add(name, CounterSettings.UNDECLARED);
  }

  Counter counter(String name, CounterSettings settings) {
    Counter counter = counters.get(name);
    counter = counter != null ? counter : add(name, settings);
    if (!counter.settings.equals(settings)) {
      throw new IllegalArgumentException(
          "counter " + Json.quote(name) + " is already in use with " + counter.settings);
    }
    return counter;
  }

  private synchronized Counter add(String name, CounterSettings settings) {
    Options.require(
        isName(name),
        "a counter's name has 1 to "
            + MAX_NAME_LENGTH
            + " characters, with no control character, and no white space at either end");
    Options.require(
        !Reserved.isReserved(name) && !isOfNumber(name),
        "the name " + Json.quote(name) + " is kept for sfnode's own records, or for numbers");
    start();
    return counters.computeIfAbsent(
        name, absent -> new Counter(name, settings, new Counter.Bounds(), guard));
  }

  Numbers numbers(String format, ZoneId zone) {
    List<Object> arguments = Arrays.asList(format, zone);
    Numbers known = numbers.get(arguments);
    return known != null ? known : add(arguments, NumbersFormat.parse(format, zone));
  }

  private synchronized Numbers add(List<Object> arguments, NumbersFormat format) {
    start();
    return numbers.computeIfAbsent(arguments, absent -> periods.add(format));
  }

  private void start() {
    if (closed) {
      throw closed();
    } else if (!started) {
      started = true;
      guard.start();
      periods.start();
    }
  }

  synchronized void close() {
    closed = true;
    counters.values().forEach(Counter::close);
    periods.close();
    guard.close();
  }
}
