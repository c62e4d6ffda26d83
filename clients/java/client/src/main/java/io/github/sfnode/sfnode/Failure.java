package io.github.sfnode.sfnode;

import java.time.Duration;

/** Why one request to one daemon gave no IDs. */
final class Failure extends Exception {
  private static final long serialVersionUID = 1L;

  /** The code for a counter whose store has lost writes. */
  static final String REWOUND = "rewound";

  /** The daemon's code, or null. */
  final String code;

  /** The least wait before asking the daemon again, or null if that is of no use. */
  final Duration retryAfter;

  Failure(String message, String code, Duration retryAfter, Throwable cause) {
    super(message, cause, false, false);
    this.code = code;
    this.retryAfter = retryAfter;
  }

  boolean isRefusal() {
    return retryAfter == null;
  }
}
