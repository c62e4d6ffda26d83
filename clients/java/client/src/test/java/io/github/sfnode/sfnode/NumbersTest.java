package io.github.sfnode.sfnode;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;

class NumbersTest {
  @Test
  void formatsTheVectorsAsGoDoes() throws IOException {
    int checked = 0;
    for (String line :
        Files.readAllLines(Paths.get("../../../internal/number/testdata/vectors.tsv"))) {
      if (!line.startsWith("#")) {
        String[] columns = line.split("\t", 6);
        assertEquals(columns[5], outcome(columns), line);
        checked++;
      }
    }
    assertTrue(checked > 80, "only " + checked + " vectors");
  }

  private static String outcome(String[] columns) {
    NumbersFormat format = null;
    try {
      format = NumbersFormat.parse(columns[0], columns[1].isEmpty() ? null : ZoneId.of(columns[1]));
      NumbersFormat.Series series =
          format.series(Instant.parse(columns[2]), columns[3].isEmpty() ? null : columns[3]);
      return series.counter() + "\t" + series.number(Long.parseLong(columns[4]));
    } catch (IllegalArgumentException e) {
      return format == null ? "invalid-format" : "invalid-key";
    } catch (SfnodeException e) {
      return e.code().orElse("");
    }
  }

  @Test
  void asksAgainForANumberThatWasCutShort() throws IOException {
    try (StubDaemon daemon = new StubDaemon();
        SfnodeClient client = SfnodeClient.builder(daemon.url()).build()) {
      daemon.script =
          count ->
              StubDaemon.reply(
                  200,
                  daemon.requests.size() == 1
                      ? "{\"ids\":[\"T-a \\u0026b-1"
                      : "{\"ids\":[\"T-a \\u0026b-12\"]}");
      assertEquals("T-a &b-12", client.nextNumber("ticket", "a &b"));
      assertTrue(daemon.requests.get(0).startsWith("GET /v1/number/ticket?key=a%20%26b&count=1 "));
      assertThrows(IllegalArgumentException.class, () -> client.nextNumber("ticket", ""));
    }
  }
}
