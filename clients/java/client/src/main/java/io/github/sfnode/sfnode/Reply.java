package io.github.sfnode.sfnode;

import java.io.IOException;
import java.net.SocketTimeoutException;

/** A whole HTTP reply. */
final class Reply {
  final int status;

  /** The header's text, or null. */
  final String retryAfter;

  final byte[] body;

  Reply(int status, String retryAfter, byte[] body) {
    this.status = status;
    this.retryAfter = retryAfter;
    this.body = body;
  }

  static IOException late(IOException cause) {
    IOException late = new SocketTimeoutException(cause.getMessage());
    late.initCause(cause);
    return late;
  }

  static IOException longerThan(int limit) {
    return new IOException("the reply is longer than " + limit + " bytes");
  }
}
