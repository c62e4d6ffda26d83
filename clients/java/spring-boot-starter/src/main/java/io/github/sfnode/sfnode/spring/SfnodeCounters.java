package io.github.sfnode.sfnode.spring;

/**
 * The application's counters and numbers, whether they come from its own node or from daemons. Any
 * thread may call it. A call that gets no value throws {@link
 * io.github.sfnode.sfnode.SfnodeException}.
 */
public interface SfnodeCounters {
  /**
   * Issues an ID from a counter.
   *
   * @param counter is declared under {@code sfnode.counters}, or exists in the store
   * @return a positive ID that is unique in the counter
   */
  long nextId(String counter);

  /**
   * Issues a number, such as {@code ORD20261230-000123}.
   *
   * @param number is declared with {@code sfnode.counters.NAME.format}
   * @return a text that is issued only once
   */
  String nextNumber(String number);

  /**
   * Issues a number whose format has {@code {key}} in it.
   *
   * @param number is declared with {@code sfnode.counters.NAME.format}
   * @param key has a count of its own, as a tenant does
   * @return a text that is issued only once
   */
  String nextNumber(String number, String key);
}
