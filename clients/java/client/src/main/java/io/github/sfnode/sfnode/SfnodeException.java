package io.github.sfnode.sfnode;

import java.util.Optional;

/** A call got no ID. Unless the client is closed, the next call tries afresh. */
public final class SfnodeException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Why a call got no ID. */
  public enum Reason {
    /** No daemon gave an ID before the timeout. Trying again later may help. */
    UNAVAILABLE,
    /** Waiting will not help: every daemon refused, or one found the counter rewound. */
    REFUSED,
    /** The thread was interrupted while it waited. Its interrupt status is still set. */
    INTERRUPTED,
    /** The client is closed. */
    CLOSED
  }

  /** Never null. */
  private final Reason reason;

  /** Null if no daemon gave one. */
  private final String code;

  SfnodeException(Reason reason, String code, String message, Throwable cause) {
    super(message, cause);
    this.reason = reason;
    this.code = code;
  }

  static SfnodeException closed() {
    return new SfnodeException(Reason.CLOSED, null, "the sfnode client is closed", null);
  }

  static SfnodeException interrupted() {
    return new SfnodeException(
        Reason.INTERRUPTED, null, "interrupted while waiting for an ID", null);
  }

  /** Gives a failure of a background thread the stack trace of the calling one. */
  SfnodeException copy() {
    return new SfnodeException(reason, code, getMessage(), getCause());
  }

  /**
   * Tells why the call got no ID.
   *
   * @return the reason
   */
  public Reason reason() {
    return reason;
  }

  /**
   * Tells what a daemon gave as the cause.
   *
   * @return a code such as {@code not_found} or {@code exhausted}; empty if no daemon gave one
   */
  public Optional<String> code() {
    return Optional.ofNullable(code);
  }
}
