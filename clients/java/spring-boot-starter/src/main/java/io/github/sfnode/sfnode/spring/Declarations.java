package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.NumbersFormat;
import io.github.sfnode.sfnode.node.CounterSettings;
import java.util.HashMap;
import java.util.Map;
import java.util.Set;

/** The counters and numbers in sfnode.counters, checked. */
final class Declarations {
  private static final SfnodeProperties.Counter DEFAULTS = new SfnodeProperties.Counter();

  private final Map<String, SfnodeProperties.Counter> settings;
  private final Map<String, NumbersFormat> formats = new HashMap<>();

  Declarations(SfnodeProperties properties) {
    settings = properties.getCounters();
    settings.forEach(this::check);
  }

  private void check(String name, SfnodeProperties.Counter counter) {
    Setting.apply(
        "counters." + name + ".format",
        counter.getFormat(),
        format -> formats.put(name, NumbersFormat.parse(format, counter.getZone())));
    CounterSettings any = CounterSettings.defaults();
    Setting.apply("counters." + name + ".start", counter.getStart(), any::start);
    Setting.apply("counters." + name + ".step", counter.getStep(), any::step);
    boolean counts =
        counter.getStart() != DEFAULTS.getStart()
            || counter.getStep() != DEFAULTS.getStep()
            || counter.isStrict();
    if (isNumber(name) ? counts : counter.getZone() != null) {
      throw new IllegalStateException(
          "sfnode.counters."
              + name
              + " mixes two kinds: a number has format and zone, and a counter has start, step and strict");
    }
  }

  Set<String> names() {
    return settings.keySet();
  }

  boolean isNumber(String name) {
    return formats.containsKey(name);
  }

  SfnodeProperties.Counter settings(String name) {
    return settings.getOrDefault(name, DEFAULTS);
  }

  CounterSettings counter(String name) {
    SfnodeProperties.Counter counter = settings(name);
    return CounterSettings.defaults()
        .start(counter.getStart())
        .step(counter.getStep())
        .strict(counter.isStrict());
  }

  NumbersFormat format(String name) {
    if (!isNumber(name)) {
      throw new IllegalArgumentException(
          "there is no number " + name + "; declare it with sfnode.counters." + name + ".format");
    }
    return formats.get(name);
  }
}
