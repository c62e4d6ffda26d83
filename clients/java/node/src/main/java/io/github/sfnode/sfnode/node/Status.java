package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;

/** A snapshot of a node. */
public final class Status {
  String cluster;
  String name;
  int workerId;
  long time;
  long clockOffset;
  long reservedUntil;
  boolean connected;
  int storeLosses;
  SfnodeException error;
  SfnodeException storeError;

  Status() {}

  /** Returns the name of the cluster. */
  public String cluster() {
    return cluster;
  }

  /** Returns the name of the node. */
  public String name() {
    return name;
  }

  /** Returns the worker ID. */
  public int workerId() {
    return workerId;
  }

  /** Returns what {@link SfnodeNode#nextId} would throw; empty if the node can issue. */
  public Optional<SfnodeException> error() {
    return Optional.ofNullable(error);
  }

  /** Returns why the last renewal failed; empty if it succeeded. */
  public Optional<SfnodeException> storeError() {
    return Optional.ofNullable(storeError);
  }

  /** Returns whether the node has a ZooKeeper session. It can issue without one. */
  public boolean connected() {
    return connected;
  }

  /** Returns the time that the node stamps on IDs. */
  public Instant time() {
    return Instant.ofEpochMilli(time);
  }

  /** Returns {@link #time} less the wall clock: positive after the wall clock has stepped back. */
  public Duration clockOffset() {
    return Duration.ofMillis(clockOffset);
  }

  /** Returns how long the node can issue if no renewal gets through. It is never negative. */
  public Duration reservationLeft() {
    return Duration.ofMillis(Math.max(0, reservedUntil - time));
  }

  /** Returns how often this node has proved that ZooKeeper lost data. Each time is logged. */
  public int storeLosses() {
    return storeLosses;
  }

  @Override
  public String toString() {
    return String.format(
        "cluster=%s name=%s workerId=%s connected=%s reservationLeft=%s storeLosses=%s error=%s",
        Json.quote(cluster),
        Json.quote(name),
        workerId,
        connected,
        reservationLeft(),
        storeLosses,
        error == null ? "none" : Json.quote(error.getMessage()));
  }
}
