package io.github.sfnode.sfnode;

import java.math.BigDecimal;
import java.time.DateTimeException;
import java.time.OffsetDateTime;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The text form of a layout, with the rules of the Go package snowflake. */
final class LayoutSpec {
  /** Each holds what differs from the fields' initial values. */
  private static final Map<String, String> PRESETS = new HashMap<>();

  static {
    PRESETS.put("twitter", "datacenter=5");
    PRESETS.put("cosid", "epoch=1577203200000");
    PRESETS.put("shardingsphere", "epoch=1477958400000");
    PRESETS.put(
        "sonyflake", "epoch=1409529600000,unit=10ms,time=39,worker=16,sequence=8,worker-last=true");
    PRESETS.put("discord", "epoch=1420070400000,time=42,datacenter=5");
    PRESETS.put("instagram", "epoch=1314220021721,worker=13,sequence=10");
    PRESETS.put("baidu", "epoch=1463673600000,unit=1s,time=28,worker=22,sequence=13");
    PRESETS.put("js53", "epoch=1735689600000,unit=10ms,time=38,worker=7,sequence=8");
    PRESETS.put("mastodon", "epoch=0,time=48,worker=0,sequence=16");
    PRESETS.put("seata", "epoch=1588435200000,worker-first=true");
  }

  private static final long MIN_EPOCH = 10_000_000_000L;
  private static final long MAX_EPOCH = 253_402_300_799_999L;
  private static final Pattern UNIT = Pattern.compile("(\\d+\\.?\\d*|\\.\\d+)(s|ms|us|ns)");
  private static final List<String> UNITS = Arrays.asList("ns", "us", "ms", "s");
  private static final List<String> USUAL_ORDER = Arrays.asList("time", "worker", "sequence");

  long epochMillis = 1288834974657L;
  int unitMillis = 1;
  int timeBits = 41;
  int workerBits = 10;
  int sequenceBits = 12;
  int datacenterBits;
  boolean workerLast;
  boolean workerFirst;

  /** The bit counts that the text sets, in its order. */
  private final List<String> listed = new ArrayList<>();

  private LayoutSpec() {}

  static LayoutSpec parse(String text) {
    LayoutSpec spec = new LayoutSpec();
    List<String> items = items(text);
    if (!items.get(0).contains("=")) {
      String name = Inputs.strip(items.get(0));
      String preset = PRESETS.get(name.toLowerCase(Locale.ROOT));
      require(
          preset != null,
          "no preset is named \"" + name + "\"; want one of " + new TreeSet<>(PRESETS.keySet()));
      spec.setAll(items(preset));
      spec.listed.clear();
      items = items.subList(1, items.size());
    }
    spec.setAll(items);
    spec.validate();
    return spec;
  }

  int bits() {
    return timeBits + workerBits + sequenceBits;
  }

  Optional<String> orderWarning() {
    List<String> actual = USUAL_ORDER;
    if (workerFirst) {
      actual = Arrays.asList("worker", "time", "sequence");
    } else if (workerLast) {
      actual = Arrays.asList("time", "sequence", "worker");
    }
    if (isListedIn(USUAL_ORDER) || isListedIn(actual)) {
      return Optional.empty();
    }
    return Optional.of(
        "the layout lists "
            + String.join(", ", listed)
            + ", but from the highest bits its fields are "
            + String.join(", ", actual)
            + "; list them in that order, or move the worker with worker-first=true or"
            + " worker-last=true");
  }

  private boolean isListedIn(List<String> order) {
    List<String> wanted = new ArrayList<>(order);
    wanted.retainAll(listed);
    return wanted.equals(listed);
  }

  @Override
  public String toString() {
    return "time="
        + timeBits
        + ",worker="
        + workerBits
        + ",sequence="
        + sequenceBits
        + ",unit="
        + unitMillis
        + "ms,epoch="
        + epochMillis
        + (datacenterBits == 0 ? "" : ",datacenter=" + datacenterBits)
        + (workerLast ? ",worker-last=true" : "")
        + (workerFirst ? ",worker-first=true" : "");
  }

  private static List<String> items(String text) {
    return Arrays.asList(text.split(",", -1));
  }

  private void setAll(List<String> items) {
    Set<String> seen = new HashSet<>();
    for (String item : items) {
      String[] pair = item.split("=", 2);
      String key = Inputs.strip(pair[0]).toLowerCase(Locale.ROOT);
      require(seen.add(key), key + " is set twice");
      set(key, pair.length == 2 ? Inputs.strip(pair[1]) : "");
      if (USUAL_ORDER.contains(key)) {
        listed.add(key);
      }
    }
  }

  private void set(String key, String value) {
    switch (key) {
      case "time":
        timeBits = bitCount(key, value, 1, 52);
        break;
      case "worker":
        workerBits = bitCount(key, value, 0, 30);
        break;
      case "sequence":
        sequenceBits = bitCount(key, value, 1, 30);
        break;
      case "datacenter":
        datacenterBits = bitCount(key, value, 0, 29);
        break;
      case "unit":
        unitMillis = unit(value);
        break;
      case "epoch":
        epochMillis = epoch(value);
        break;
      case "worker-last":
        workerLast = truth(key, value);
        break;
      case "worker-first":
        workerFirst = truth(key, value);
        break;
      default:
        throw invalid(
            "unknown setting \""
                + key
                + "\"; want epoch, unit, time, worker, sequence, datacenter, worker-first or"
                + " worker-last");
    }
  }

  private void validate() {
    require(
        epochMillis == 0 || (epochMillis >= MIN_EPOCH && epochMillis <= MAX_EPOCH),
        "epoch is "
            + epochMillis
            + "; want 0, or Unix milliseconds (not seconds) from May 1970 to 9999");
    require(bits() <= Long.SIZE, "the fields add up to " + bits() + " bits; want at most 64");
    require(
        datacenterBits < Math.max(workerBits, 1),
        "datacenter takes "
            + datacenterBits
            + " of the worker's "
            + workerBits
            + " bits; want fewer than all");
    require(!(workerFirst && workerLast), "worker-first and worker-last are both true");
  }

  private static boolean truth(String key, String value) {
    boolean yes = value.matches("1|t|T|true|True|TRUE");
    require(
        yes || value.matches("0|f|F|false|False|FALSE"),
        key + " is \"" + value + "\"; want true or false");
    return yes;
  }

  private static int bitCount(String key, String value, int least, int most) {
    int bits = value.matches("[-+]?\\d{1,9}") ? Integer.parseInt(value) : -1;
    require(
        bits >= least && bits <= most,
        key + " is \"" + value + "\"; want " + least + " to " + most + " bits");
    return bits;
  }

  private static int unit(String value) {
    String problem = "unit is \"" + value + "\"; want whole milliseconds from 1ms to 1s";
    Matcher unit = UNIT.matcher(value);
    require(unit.matches(), problem);
    try {
      int digits = 3 * (UNITS.indexOf(unit.group(2)) - UNITS.indexOf("ms"));
      int millis = new BigDecimal(unit.group(1)).movePointRight(digits).intValueExact();
      require(millis >= 1 && millis <= 1000, problem);
      return millis;
    } catch (ArithmeticException e) {
      throw invalid(problem);
    }
  }

  private static long epoch(String value) {
    if (value.matches("[-+]?\\d{1,18}")) {
      return Long.parseLong(value);
    }
    try {
      String time = value.contains("T") ? value : value + "T00:00:00Z";
      return OffsetDateTime.parse(time).toInstant().toEpochMilli();
    } catch (DateTimeException | ArithmeticException e) {
      throw invalid(
          "epoch is \""
              + value
              + "\"; want Unix milliseconds, a date such as 2026-01-01, or an RFC 3339 time");
    }
  }

  private static void require(boolean holds, String problem) {
    if (!holds) {
      throw invalid(problem);
    }
  }

  private static IllegalArgumentException invalid(String problem) {
    return new IllegalArgumentException("invalid layout: " + problem);
  }
}
