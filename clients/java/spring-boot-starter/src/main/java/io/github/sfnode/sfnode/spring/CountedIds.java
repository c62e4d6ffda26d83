package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.util.EnumMap;
import java.util.Map;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.LongSupplier;

/** The SfnodeIds bean: a node's or a client's IDs, counted for the meters. */
final class CountedIds implements SfnodeIds {
  final Mode mode;
  final LongSupplier uncounted;
  final LongAdder issued = new LongAdder();
  final Map<Reason, LongAdder> errors = new EnumMap<>(Reason.class);

  CountedIds(Mode mode, LongSupplier uncounted) {
    this.mode = mode;
    this.uncounted = uncounted;
    for (Reason reason : Reason.values()) {
      errors.put(reason, new LongAdder());
    }
  }

  @Override
  public long nextId() {
    try {
      long id = uncounted.getAsLong();
      issued.increment();
      return id;
    } catch (SfnodeException e) {
      errors.get(e.reason()).increment();
      throw e;
    }
  }
}
