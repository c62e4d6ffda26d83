package io.github.sfnode.sfnode;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import org.junit.jupiter.api.Test;

class RewindsTest {
  private final SfnodeException rewind =
      new SfnodeException(Reason.REFUSED, "rewound", "it is rewound", null);

  private final Rewinds rewinds = new Rewinds();

  @Test
  void noDaemonIsAskedUntilAllCanKnow() {
    rewinds.report(rewind, -7);
    assertThrows(SfnodeException.class, () -> rewinds.beforeRequest(Rewinds.HOLD_NANOS - 8));
    assertEquals(1, rewinds.beforeRequest(Rewinds.HOLD_NANOS - 7));
  }

  @Test
  void aRequestThatWasUnderWayIsVoid() {
    int count = rewinds.beforeRequest(0);
    rewinds.checkNoneSince(count);
    rewinds.report(rewind, 0);
    assertThrows(SfnodeException.class, () -> rewinds.checkNoneSince(count));
  }

  @Test
  void idsMayFallButNeverBelowThoseBeforeARewind() throws Failure {
    rewinds.accept(new long[] {90, 100});
    rewinds.accept(new long[] {5});
    rewinds.report(rewind, 0);
    rewinds.accept(new long[] {900});
    rewinds.accept(new long[] {101});
    assertEquals(
        "rewound", assertThrows(Failure.class, () -> rewinds.accept(new long[] {100, 901})).code);
  }
}
