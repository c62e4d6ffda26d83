package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.time.Instant;
import java.util.Locale;

/** The ways in which a node fails. In lower case they are the daemon's error codes. */
enum Errors {
  /** An outage of ZooKeeper. Every other kind is an answer, and is not retried at once. */
  UNAVAILABLE(Reason.UNAVAILABLE),
  OVERLOADED(Reason.UNAVAILABLE),
  CLUSTER_FULL(Reason.UNAVAILABLE),
  FENCED(Reason.UNAVAILABLE),
  WORKER_TAKEN(Reason.UNAVAILABLE),
  CLOCK_BEHIND(Reason.REFUSED),
  CLOCK_SKEW(Reason.REFUSED),
  EXHAUSTED(Reason.REFUSED),
  NOT_FOUND(Reason.REFUSED),
  REWOUND(Reason.REFUSED),
  REFUSED(Reason.REFUSED),
  SHUTTING_DOWN(Reason.CLOSED);

  private final Reason reason;

  Errors(Reason reason) {
    this.reason = reason;
  }

  SfnodeException of(String message) {
    return of(message, null);
  }

  SfnodeException of(String message, Throwable cause) {
    return new SfnodeException(reason, code(), message, cause);
  }

  boolean matches(SfnodeException error) {
    return code().equals(error.code().orElse(null));
  }

  private String code() {
    return name().toLowerCase(Locale.ROOT);
  }

  /** Writes a time for people. */
  static String time(long unixMillis) {
    return Instant.ofEpochMilli(unixMillis).toString();
  }
}
