package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.List;
import java.util.function.Function;

/**
 * Keeps counters, with the contract of Go's segment.Store. It is safe for concurrent use. A counter
 * that is absent is null. A write that throws UNAVAILABLE may have happened.
 */
interface CounterStore {
  /** Bounds one attempt to reach a store, in milliseconds. */
  int CALL_TIMEOUT = 5000;

  /** A counter as the store holds it. */
  final class Row {
    /** Is spelled as it is stored. */
    final String name;

    /** The lowest value that has not been handed out: Leaf's max_id. */
    final long next;

    final long step;
    final String shape;

    Row(String name, long next, long step, String shape) {
      this.name = name;
      this.next = next;
      this.step = step;
      this.shape = shape;
    }

    Row withShape(String changed) {
      return new Row(name, next, step, changed);
    }

    Row advanced(long amount) {
      if (next > Long.MAX_VALUE - amount) {
        throw Errors.EXHAUSTED.of("it has reached " + next);
      }
      return new Row(name, next + amount, step, shape);
    }

    /** Refuses what a Go node refuses. Each spelling would have its own memory and ledger. */
    void check(String wanted) {
      if (!name.equals(wanted)) {
        throw Errors.NOT_FOUND.of("no such counter; there is one spelled " + Json.quote(name));
      } else if (next < 0) {
        throw Errors.REFUSED.of("its value is " + next + "; want 0 or more");
      } else if (step < 1 || step > Integer.MAX_VALUE) {
        throw Errors.REFUSED.of("its step is " + step + "; want 1 to " + Integer.MAX_VALUE);
      }
    }

    <T> T decode(Function<Json, T> decoder) {
      try {
        return decoder.apply(Notice.parseShape(shape));
      } catch (IllegalArgumentException e) {
        throw Errors.REFUSED.of(e.getMessage(), e);
      }
    }
  }

  /** Returns false if the counter exists. */
  boolean create(String name, long start, long step);

  Row read(String name);

  /** Returns the counter as this very write left it, once that is durable. */
  Row advance(String name, long amount);

  /** Sets the shape if it is old, in order with every advance. Returns the counter either way. */
  Row reshape(String name, String old, String shape);

  List<String> names();

  void remove(String name);

  /** Says where the store is, as the journal's subject. It may do I/O. */
  String address();

  void close();

  static boolean isOutage(SfnodeException error) {
    return error != null && error.reason() != SfnodeException.Reason.REFUSED;
  }
}
