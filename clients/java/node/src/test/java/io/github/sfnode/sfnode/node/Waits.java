package io.github.sfnode.sfnode.node;

import static org.junit.jupiter.api.Assertions.assertFalse;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.concurrent.Callable;
import java.util.function.Supplier;

/** Waits that allow for a busy machine. */
final class Waits {
  private static final long PATIENCE = 60_000;

  private Waits() {}

  static void eventually(Callable<Boolean> condition) throws Exception {
    Deadline deadline = Deadline.in(PATIENCE);
    while (!condition.call()) {
      assertFalse(deadline.passed(), "the condition never held");
      Thread.sleep(20);
    }
  }

  /** Repeats a node's first call for a count, which has to listen and load classes in its 5 s. */
  static <T> T firstAnswer(Supplier<T> call) {
    Deadline deadline = Deadline.in(PATIENCE);
    while (true) {
      try {
        return call.get();
      } catch (SfnodeException e) {
        if (!e.code().orElse("").equals("unavailable") || deadline.passed()) {
          throw e;
        }
      }
    }
  }
}
