package io.github.sfnode.sfnode;

import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/**
 * How the bits of a Snowflake ID are divided. It is immutable.
 *
 * <pre>{@code
 * Instant issued = Layout.parse("twitter").decode(id).time();
 * }</pre>
 */
public final class Layout {
  private final LayoutSpec spec;

  private Layout(LayoutSpec spec) {
    this.spec = spec;
  }

  /**
   * Reads what the daemon's {@code --layout} takes: a preset, settings, or a preset followed by
   * settings that change it.
   *
   * @param text such as {@code twitter} (the daemon's default), {@code sonyflake} or {@code
   *     time=39,worker=12,sequence=12,unit=10ms,epoch=2026-01-01}
   * @return the layout
   * @throws IllegalArgumentException if the text describes no layout
   */
  public static Layout parse(String text) {
    return new Layout(LayoutSpec.parse(text));
  }

  /**
   * Splits an ID into its fields.
   *
   * @param id the ID, taken as unsigned if the layout has all 64 bits
   * @return its fields
   * @throws IllegalArgumentException if the ID is negative or too wide for a shorter layout
   */
  public Parts decode(long id) {
    if (Long.SIZE - Long.numberOfLeadingZeros(id) > spec.bits()) {
      throw new IllegalArgumentException(
          "ID " + id + " is negative or wider than the " + spec.bits() + " bits of layout " + this);
    }
    int timeShift = spec.workerBits + spec.sequenceBits;
    int workerShift = spec.workerLast ? 0 : spec.sequenceBits;
    if (spec.workerFirst) {
      timeShift = spec.sequenceBits;
      workerShift = spec.sequenceBits + spec.timeBits;
    }
    long tick = (id >>> timeShift) & ((1L << spec.timeBits) - 1);
    return new Parts(
        Instant.ofEpochMilli(spec.epochMillis + tick * spec.unitMillis),
        field(id, workerShift, spec.workerBits),
        field(id, spec.workerLast ? spec.workerBits : 0, spec.sequenceBits),
        spec.workerBits - spec.datacenterBits);
  }

  /**
   * Turns a time into a bound for a query or a partition. The IDs of a span of time are those with
   * {@code firstIdAt(from) <= id && id < firstIdAt(to)}.
   *
   * @param time such as {@code day.atStartOfDay(zone).toInstant()}
   * @return the lowest ID of the tick that holds the time, or 0 before the epoch
   * @throws IllegalArgumentException if the layout has run out by then, or only decodes
   */
  public long firstIdAt(Instant time) {
    if (onlyDecodes()) {
      throw new IllegalArgumentException("layout " + this + " only decodes");
    }
    int timeShift = spec.workerBits + spec.sequenceBits;
    long ticks = 1L << Math.min(spec.timeBits, Long.SIZE - 1 - timeShift);
    Instant end = epoch().plusMillis(ticks * spec.unitMillis);
    if (!time.isBefore(end)) {
      throw new IllegalArgumentException(time + " is past the end of layout " + this + ", " + end);
    }
    return time.isBefore(epoch())
        ? 0
        : ((time.toEpochMilli() - spec.epochMillis) / spec.unitMillis) << timeShift;
  }

  private static int field(long value, int shift, int bits) {
    return (int) (value >>> shift & ((1L << bits) - 1));
  }

  /** Returns the time of tick 0. */
  public Instant epoch() {
    return Instant.ofEpochMilli(spec.epochMillis);
  }

  /** Returns the length of a tick, in whole milliseconds. */
  public Duration unit() {
    return Duration.ofMillis(spec.unitMillis);
  }

  /** Returns the width of the time field. */
  public int timeBits() {
    return spec.timeBits;
  }

  /** Returns the width of the worker ID, datacenter bits included. */
  public int workerBits() {
    return spec.workerBits;
  }

  /** Returns how many of the worker ID's high bits name a datacenter. */
  public int datacenterBits() {
    return spec.datacenterBits;
  }

  /** Returns the width of the sequence number. */
  public int sequenceBits() {
    return spec.sequenceBits;
  }

  /** Returns whether the worker ID is below the sequence number. */
  public boolean workerLast() {
    return spec.workerLast;
  }

  /** Returns whether no node can issue with this layout, as with mastodon and seata. */
  public boolean onlyDecodes() {
    return spec.workerFirst || spec.workerBits == 0;
  }

  /**
   * Tells whether the text listed its bit counts as if their order placed the fields, as in {@code
   * worker=10,time=41}. The order places nothing.
   *
   * @return a warning to log, if it did
   */
  public Optional<String> orderWarning() {
    return spec.orderWarning();
  }

  @Override
  public boolean equals(Object other) {
    return other instanceof Layout && toString().equals(other.toString());
  }

  @Override
  public int hashCode() {
    return toString().hashCode();
  }

  /** Spells out the settings, in a form that {@link #parse} reads. */
  @Override
  public String toString() {
    return spec.toString();
  }

  /** The fields of an ID. */
  public static final class Parts {
    private final Instant time;
    private final int worker;
    private final int sequence;
    private final int machineBits;

    private Parts(Instant time, int worker, int sequence, int machineBits) {
      this.time = time;
      this.worker = worker;
      this.sequence = sequence;
      this.machineBits = machineBits;
    }

    /**
     * Tells when the ID was issued.
     *
     * @return the start of its tick
     */
    public Instant time() {
      return time;
    }

    /**
     * Tells which node issued the ID.
     *
     * @return the whole worker ID, datacenter bits included
     */
    public int worker() {
      return worker;
    }

    /**
     * Reads the high bits of the worker ID.
     *
     * @return the datacenter; 0 in a layout that has none
     */
    public int datacenter() {
      return worker >>> machineBits;
    }

    /**
     * Reads the rest of the worker ID.
     *
     * @return the machine within the datacenter
     */
    public int machine() {
      return field(worker, 0, machineBits);
    }

    /**
     * Tells the ID apart from the others of its worker and tick.
     *
     * @return the sequence number
     */
    public int sequence() {
      return sequence;
    }

    @Override
    public String toString() {
      return "time=" + time + " worker=" + worker + " sequence=" + sequence;
    }
  }
}
