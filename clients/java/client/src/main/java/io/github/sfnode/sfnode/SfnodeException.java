package io.github.sfnode.sfnode;

import java.util.Objects;
import java.util.Optional;

/** A call got no ID. Unless the client or node is closed, the next call tries afresh. */
public final class SfnodeException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Why a call got no ID. */
  public enum Reason {
    /** No ID can be had now. Trying again later may help. */
    UNAVAILABLE,
    /** Waiting will not help until someone mends the cause. */
    REFUSED,
    /** The thread was interrupted while it waited. Its interrupt status is still set. */
    INTERRUPTED,
    /** The client or node is closed. */
    CLOSED
  }

  /** Never null. */
  private final Reason reason;

  /** May be null. */
  private final String code;

  /**
   * Makes an exception. Applications need this only in their tests.
   *
   * @param reason why the call got no ID
   * @param code the cause in one word, or null
   * @param message the cause in a sentence
   * @param cause what was thrown, or null
   */
  public SfnodeException(Reason reason, String code, String message, Throwable cause) {
    super(message, cause);
    this.reason = Objects.requireNonNull(reason, "reason");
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
   * Tells the cause in one word.
   *
   * @return a code such as {@code not_found} or {@code exhausted}; empty if no daemon or node gave
   *     one
   */
  public Optional<String> code() {
    return Optional.ofNullable(code);
  }
}
