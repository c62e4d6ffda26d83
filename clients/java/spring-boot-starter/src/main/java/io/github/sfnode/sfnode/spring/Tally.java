package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;

/** How the application's calls ended. */
final class Tally {
  final LongAdder issued = new LongAdder();
  final Map<Reason, LongAdder> errors = new EnumMap<>(Reason.class);

  Tally() {
    for (Reason reason : Reason.values()) {
      errors.put(reason, new LongAdder());
    }
  }

  SfnodeException failed(SfnodeException error) {
    errors.get(error.reason()).increment();
    return error;
  }
}
