package io.github.sfnode.sfnode.node;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.SfnodeException;
import java.io.IOException;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** What a node says when no server answers. */
class UnreachableTest {
  @Test
  void threeUnreachableServersAreOneCause() throws IOException {
    try (ClosedPort a = new ClosedPort();
        ClosedPort b = new ClosedPort();
        ClosedPort c = new ClosedPort()) {
      assertOneCause(Stream.of(a, b, c).map(ClosedPort::toString).sorted().collect(joining(",")));
    }
  }

  private static void assertOneCause(String servers) {
    String want = "gave up waiting: ZooKeeper at " + servers + " cannot be reached: [^;]+";
    // On a slow machine, a short join may end before every server has been tried.
    String message = "";
    for (long millis = 500; millis <= 32_000 && !message.matches(want); millis *= 4) {
      SfnodeNode.Builder builder =
          SfnodeNode.builder(servers).joinTimeout(Duration.ofMillis(millis));
      message = assertThrows(SfnodeException.class, builder::join).getMessage();
    }
    assertTrue(message.matches(want), message);
  }

  @Test
  void eachCauseIsSaidOnceAfterItsServers() {
    Map<String, SfnodeException> failures = new TreeMap<>();
    failures.put("a:1", Errors.UNAVAILABLE.of("ZooKeeper at a:1 is down"));
    failures.put("b:1", Errors.UNAVAILABLE.of("ZooKeeper at b:1 is slow"));
    failures.put("c:1", Errors.UNAVAILABLE.of("ZooKeeper at c:1 is down"));
    assertEquals(
        "ZooKeeper at a:1,c:1 is down; ZooKeeper at b:1 is slow", Dialer.summarize(failures));
  }
}
