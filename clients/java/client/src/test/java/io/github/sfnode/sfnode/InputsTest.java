package io.github.sfnode.sfnode;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.time.Duration;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;

class InputsTest {
  private static void assertRefused(String cause, Executable setting) {
    IllegalArgumentException error = assertThrows(IllegalArgumentException.class, setting);
    Calls.assertContains(error.getMessage(), cause);
    assertFalse(error.getMessage().contains("secret"), error.getMessage());
    assertNull(error.getCause());
  }

  @Test
  void takesUrlsAsPeopleWriteThem() {
    assertEquals(
        "[http://a:1, https://b/ids, http://[::1]:2]",
        Inputs.daemons(" http://a:1/, https://b/ids/ ,", "http://a:1", "http://[::1]:2")
            .toString());
  }

  @Test
  void refusesBadUrlsWithoutQuotingThem() {
    assertRefused("no daemon URL", () -> SfnodeClient.builder(" , "));
    for (String url :
        Arrays.asList(
            "a:8080",
            "ftp://a",
            "http://",
            "http://a_b",
            "http://a:65536",
            "http://u:secret@a",
            "http://a?token=secret",
            "http://a#secret",
            "http://u:secret @a")) {
      assertRefused("daemon URL 2", () -> SfnodeClient.builder("http://a", url));
    }
  }

  @Test
  void refusesBadSettings() {
    SfnodeClient.Builder builder = SfnodeClient.builder("http://a");
    assertRefused("timeout", () -> builder.timeout(Duration.ZERO));
    assertRefused("failoverAfter", () -> builder.failoverAfter(Duration.ofSeconds(-1)));
    assertRefused("maxAge", () -> builder.maxAge(Duration.ofSeconds(Long.MAX_VALUE)));
    assertRefused("token", () -> builder.token("secret\r\nX: y"));
    assertRefused("token", () -> builder.token(" "));
    assertRefused("segmentReserve", () -> builder.segmentReserve("orders", -1));
    assertRefused("segmentReserve", () -> builder.segmentReserve("orders", 100_000_001));
    assertRefused("0 characters", () -> builder.segmentReserve("", 1));
    assertRefused("clientName", () -> builder.clientName(Calls.repeat("x", 65)));
  }

  @Test
  void namesStayText() {
    assertEquals("%2E%2E%2Fa%20%2B%3F%23%25%C3%A9", Inputs.pathSegment("../a +?#%\u00e9"));
    assertRefused("0 characters", () -> Inputs.pathSegment(""));
    assertEquals(
        Calls.repeat("%F0%9F%99%82", 128), Inputs.pathSegment(Calls.repeat("\ud83d\ude42", 128)));
    assertRefused("129 characters", () -> Inputs.pathSegment(Calls.repeat("a", 129)));
    assertRefused("Unicode", () -> Inputs.pathSegment("a\ud800"));
  }
}
