package io.github.sfnode.sfnode;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.time.Instant;
import org.junit.jupiter.api.Test;

class LayoutTest {
  @Test
  void decodesTheVectorsAsGoDoes() throws IOException {
    int checked = 0;
    for (String line : Files.readAllLines(Paths.get("../../../snowflake/testdata/vectors.tsv"))) {
      if (!line.isEmpty() && !line.startsWith("#")) {
        String[] columns = line.split("\t", 3);
        assertEquals(columns[2], decode(columns[0], Long.parseUnsignedLong(columns[1])), line);
        checked++;
      }
    }
    assertTrue(checked > 100, "only " + checked + " vectors");
  }

  @Test
  void warnsOfAnOrderThatIsNotTheBits() {
    assertEquals(
        "the layout lists worker, time, but from the highest bits its fields are time, worker,"
            + " sequence",
        Layout.parse("worker=10,time=41").orderWarning().orElse("").split(";", -1)[0]);
    assertTrue(Layout.parse("twitter, Sequence = 12,WORKER=10").orderWarning().isPresent());
    assertFalse(Layout.parse("worker=10,time=41,worker-first=true").orderWarning().isPresent());
    assertFalse(Layout.parse("sonyflake,time=38").orderWarning().isPresent());
    assertFalse(Layout.parse(Layout.parse("sonyflake").toString()).orderWarning().isPresent());
  }

  @Test
  void turnsATimeIntoTheFirstIdOfItsTick() {
    Layout twitter = Layout.parse("twitter");
    long published = 1050118621198921728L;
    Instant issued = Instant.ofEpochMilli(1539202764211L);
    assertEquals(published >> 22 << 22, twitter.firstIdAt(issued.plusNanos(999_999)));
    assertTrue(published < twitter.firstIdAt(issued.plusMillis(1)));
    assertEquals(0, twitter.firstIdAt(twitter.epoch().minusNanos(1)));
    assertEquals(0, twitter.firstIdAt(Instant.MIN));
    Layout sonyflake = Layout.parse("sonyflake");
    assertEquals(100L << 24, sonyflake.firstIdAt(sonyflake.epoch().plusMillis(1009)));

    Layout discord = Layout.parse("discord");
    Instant signBit = discord.epoch().plusMillis(1L << 41);
    assertTrue(discord.firstIdAt(signBit.minusMillis(1)) > 0);
    assertThrows(IllegalArgumentException.class, () -> discord.firstIdAt(signBit));
    assertThrows(IllegalArgumentException.class, () -> twitter.firstIdAt(Instant.MAX));
    assertThrows(IllegalArgumentException.class, () -> Layout.parse("seata").firstIdAt(issued));
  }

  @Test
  void knowsWhichLayoutsOnlyDecode() {
    assertTrue(Layout.parse("mastodon").onlyDecodes());
    assertTrue(Layout.parse("seata").onlyDecodes());
    assertFalse(Layout.parse("sonyflake").onlyDecodes());
  }

  private static String decode(String spec, long id) {
    Layout layout;
    try {
      layout = Layout.parse(spec);
    } catch (IllegalArgumentException e) {
      return "invalid-layout";
    }
    String columns = columns(layout, id);
    assertEquals(columns, columns(Layout.parse(layout.toString()), id), "toString of " + spec);
    return columns;
  }

  private static String columns(Layout layout, long id) {
    try {
      Layout.Parts parts = layout.decode(id);
      return parts.time().toEpochMilli()
          + "\t"
          + parts.worker()
          + "\t"
          + parts.datacenter()
          + "\t"
          + parts.machine()
          + "\t"
          + parts.sequence();
    } catch (IllegalArgumentException e) {
      return "invalid-id";
    }
  }
}
