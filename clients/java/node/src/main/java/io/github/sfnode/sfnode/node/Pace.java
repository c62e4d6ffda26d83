package io.github.sfnode.sfnode.node;

/** The size of a counter's ranges, which follows demand. It is immutable. */
final class Pace {
  private static final long MAX_STEP = 10_000_000;

  final long step;

  /** Demand is measured from this uptime, by which so many IDs had left the buffer. */
  private final long at;

  private final long served;

  private Pace(long step, long at, long served) {
    this.step = step;
    this.at = at;
    this.served = served;
  }

  static Pace startingWith(long step) {
    return new Pace(step, -1, 0);
  }

  /**
   * Sizes a range to last for cover milliseconds at the recent rate. So that a short burst cannot
   * open a wide gap, the step only doubles, or grows to what was just asked for.
   */
  Pace next(long now, long servedNow, long waiting, long least, long cover) {
    long demand = servedNow - served + waiting;
    double lasting = at < 0 ? (double) step : (double) demand * cover / Math.max(now - at, 1);
    long most = Math.min(Math.max(2 * step, demand), MAX_STEP);
    return new Pace(Math.max(least, Math.min((long) lasting, most)), now, servedNow);
  }

  /** Returns the step, less as the last range has outlasted its cover. */
  long decayed(long now, long cover) {
    return step * cover / Math.max(now - at, cover);
  }

  Pace atMost(long most) {
    return new Pace(Math.max(Math.min(step, most), 1), at, served);
  }

  /** Returns the number of buffered IDs below which the next range is fetched. */
  long reserve() {
    return Math.max(step * 9 / 10, 1);
  }
}
