package io.github.sfnode.sfnode.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.Layout;
import java.util.Arrays;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class GeneratorTest {
  private static final long START = 1_767_225_600_000L;
  private static final Layout TWITTER = Layout.parse("twitter");

  @ParameterizedTest
  @ValueSource(
      strings = {
        "twitter",
        "cosid",
        "shardingsphere",
        "sonyflake",
        "discord",
        "instagram",
        "baidu,epoch=2025-01-01",
        "js53",
        "time=41,worker=1,sequence=1,unit=7ms"
      })
  void idsRiseAndStayInsideTheSpanWhateverTheClockDoes(String text) {
    Layout layout = Layout.parse(text);
    Random random = new Random(text.hashCode());
    int worker = (1 << layout.workerBits()) - 1;
    Generator generator = new Generator(layout, worker, START, random.nextLong());
    long now = START;
    long until = START;
    long last = 0;
    int issued = 0;
    for (int i = 0; i < 20_000; i++) {
      now += random.nextInt(4) == 0 ? random.nextInt(60) - 20 : 0;
      if (random.nextInt(40) == 0) {
        until = Math.max(until, now + random.nextInt(300));
        generator.extend(until);
      }
      int wanted = random.nextBoolean() ? 1 : 1 + random.nextInt(300);
      long slot = wanted == 1 ? generator.next(now) : generator.take(now, wanted);
      if (slot >= 0) {
        long highest = generator.id(slot + generator.count(slot, wanted) - 1);
        Layout.Parts parts = layout.decode(highest);
        long time = parts.time().toEpochMilli();
        assertTrue(last < generator.id(slot) && generator.id(slot) <= highest, "order");
        assertTrue(START <= time && time < until, "span");
        assertEquals(generator.due(slot), time);
        assertEquals(worker, parts.worker());
        last = highest;
        issued++;
      }
    }
    assertTrue(issued > 500 && issued < 20_000, "issued " + issued);
    long unusedFrom = generator.stop();
    assertTrue(layout.decode(last).time().toEpochMilli() < unusedFrom && unusedFrom <= until);
    generator.extend(now + 10_000);
    assertEquals(Generator.NOT_RESERVED, generator.next(now));
  }

  @Test
  void threadsNeverShareASlot() {
    Generator generator = reserved(TWITTER, 0);
    long[] slots =
        IntStream.range(0, 400_000)
            .parallel()
            .mapToLong(
                i ->
                    i % 7 == 0
                        ? generator.take(START + i / 999, 1)
                        : generator.next(START + i / 999))
            .toArray();
    assertEquals(slots.length, Arrays.stream(slots).filter(slot -> slot >= 0).distinct().count());
  }

  @Test
  void aStoppedGeneratorRefusesInTheMillisecondThatItWasUsedIn() {
    Generator generator = reserved(TWITTER, 0);
    assertTrue(generator.next(START + 5) >= 0);
    assertEquals(START + 6, generator.stop());
    assertEquals(Generator.NOT_RESERVED, generator.next(START + 5));
    assertEquals(START, reserved(TWITTER, 0).stop());
  }

  @Test
  void refusesDemandMoreThanFiveSecondsAhead() {
    Generator generator = reserved(TWITTER, 0);
    long lastDue = 0;
    for (long slot; (slot = generator.take(START, 4096)) >= 0; ) {
      lastDue = generator.due(slot);
    }
    assertEquals(START + 5000, lastDue);
    assertEquals(Generator.OVERLOADED, generator.next(START));
  }

  @Test
  void endsWithTheLayout() {
    Generator generator = reserved(Layout.parse("time=10,epoch=" + START), 0);
    assertTrue(generator.next(START + 1023) >= 0);
    assertEquals(Generator.EXHAUSTED, generator.next(START + 1024));
  }

  @Test
  void quietTicksAreSpreadOverShardsAndDifferBySalt() {
    long[] ids = quietIds(1);
    long[] twin = quietIds(2);
    assertEquals(64, Arrays.stream(ids).map(id -> id % 64).distinct().count());
    assertTrue(IntStream.range(0, ids.length).filter(i -> ids[i] == twin[i]).count() < 10);
  }

  private static long[] quietIds(long salt) {
    Generator generator = reserved(TWITTER, salt);
    return LongStream.range(1, 1000).map(i -> generator.id(generator.next(START + i))).toArray();
  }

  private static Generator reserved(Layout layout, long salt) {
    Generator generator = new Generator(layout, 1, START, salt);
    generator.extend(START + 60_000);
    return generator;
  }
}
