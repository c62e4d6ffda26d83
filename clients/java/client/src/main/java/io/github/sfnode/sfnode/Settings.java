package io.github.sfnode.sfnode;

import java.net.URI;
import java.time.Duration;
import java.util.List;

/** What all suppliers of a client go by. */
final class Settings {
  final List<URI> daemons;
  final long timeoutNanos;
  final long failoverNanos;
  final long maxAgeNanos;

  Settings(List<URI> daemons, Duration timeout, Duration failoverAfter, Duration maxAge) {
    this.daemons = daemons;
    timeoutNanos = timeout.toNanos();
    failoverNanos = Math.min(failoverAfter.toNanos(), timeoutNanos / Math.max(2, daemons.size()));
    maxAgeNanos = maxAge.toNanos();
  }
}
