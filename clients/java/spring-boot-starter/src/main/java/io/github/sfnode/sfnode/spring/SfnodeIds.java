package io.github.sfnode.sfnode.spring;

/** The application's Snowflake IDs, whether they come from its own node or from daemons. */
@FunctionalInterface
public interface SfnodeIds {
  /**
   * Issues an ID. Any thread may call it.
   *
   * @return a positive ID that is unique in the cluster
   * @throws io.github.sfnode.sfnode.SfnodeException if there is none to be had
   */
  long nextId();
}
