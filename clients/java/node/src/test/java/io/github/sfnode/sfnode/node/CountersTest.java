package io.github.sfnode.sfnode.node;

import static io.github.sfnode.sfnode.node.Waits.eventually;
import static io.github.sfnode.sfnode.node.Waits.firstAnswer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toList;
import static java.util.stream.Collectors.toSet;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertSame;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.github.sfnode.sfnode.SfnodeException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.Transaction;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.function.Executable;

/** Counters and numbers of two nodes, on a real ZooKeeper which integration/java starts. */
@EnabledIfSystemProperty(named = "sfnode.zookeeper", matches = ".+")
class CountersTest {
  private static final String SERVER = System.getProperty("sfnode.zookeeper");
  private static final String CHROOT = "/" + UUID.randomUUID();
  private static final String SEGMENTS = CHROOT + "/sfnode/default/segments";
  private static final ZoneId SHANGHAI = ZoneId.of("Asia/Shanghai");

  /** Stops the nodes' wall clock at a time in the past, unless it is null. */
  private static volatile Instant shown;

  private static ZooKeeper zk;
  private static SfnodeNode one;
  private static SfnodeNode two;

  @BeforeAll
  static void joinTwo() throws Exception {
    zk = new ZooKeeper(SERVER, 60_000, event -> {});
    one = join(CHROOT, Duration.ZERO);
    two = join(CHROOT, Duration.ZERO);
    two.counter("first", CounterSettings.defaults()); // so that both listen at the same time
    firstAnswer(one.counter("first", CounterSettings.defaults())::nextId);
  }

  private static SfnodeNode join(String chroot, Duration ahead) {
    return SfnodeNode.builder(SERVER + chroot)
        .allowOverlap(true)
        .maxClockSkew(Duration.ZERO)
        .joinTimeout(Duration.ofMinutes(1))
        .join(
            () -> {
              Instant stopped = shown;
              return (stopped == null ? Instant.now().plus(ahead) : stopped).toEpochMilli();
            });
  }

  @AfterAll
  static void closeBoth() throws Exception {
    one.close();
    two.close();
    zk.close();
  }

  @BeforeEach
  void startTheClock() {
    shown = null;
  }

  private static void store(String znode, String json) throws Exception {
    zk.create(znode, json.getBytes(UTF_8), ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
  }

  private static long storedNext(String name) throws Exception {
    String znode = SEGMENTS + "/" + Cluster.escape(name);
    return zk.exists(znode, false) == null
        ? 0
        : Json.parse(zk.getData(znode, false, null)).number("next", 0);
  }

  private static void assertFails(String code, String words, Executable call) {
    SfnodeException error = assertThrows(SfnodeException.class, call);
    assertEquals(code, error.code().orElse(""), error.getMessage());
    assertTrue(error.getMessage().contains(words), error.getMessage());
  }

  private static <T> List<T> onEightThreads(Callable<List<T>> work) throws Exception {
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      List<T> all = new ArrayList<>();
      for (Future<List<T>> part : threads.invokeAll(Collections.nCopies(8, work))) {
        all.addAll(part.get());
      }
      assertEquals(all.size(), new HashSet<>(all).size(), "some came twice");
      return all;
    } finally {
      threads.shutdownNow();
    }
  }

  @Test
  void shareADeclaredCounter() throws Exception {
    CounterSettings settings = CounterSettings.defaults().start(500).step(3);
    String name = "发票 a/../b";
    List<Counter> counters =
        Arrays.asList(one.counter(name, settings), two.counter(name, settings));
    List<Long> ids =
        onEightThreads(
            () -> {
              List<Long> taken = new ArrayList<>();
              for (int i = 0; i < 2000; i++) {
                long[] batch = new long[i % 7];
                counters.get(i % 2).fill(batch);
                LongStream.of(batch).forEach(taken::add);
                taken.add(counters.get(i % 2).nextId());
              }
              return taken;
            });
    assertEquals(500, Collections.min(ids));
    assertSame(counters.get(0), one.counter(name));
    assertThrows(IllegalArgumentException.class, () -> one.counter(name, settings.strict(true)));
  }

  @Test
  void strictIdsIncreaseAcrossNodes() throws Exception {
    CounterSettings strict = CounterSettings.defaults().strict(true);
    AtomicLong returned = new AtomicLong();
    List<Long> ids =
        onEightThreads(
            () -> {
              List<Long> taken = new ArrayList<>();
              for (int i = 0; i < 20; i++) {
                long before = returned.get();
                long id = (i % 2 == 0 ? one : two).counter("strict", strict).nextId();
                assertTrue(id > before, id + " came after " + before);
                returned.accumulateAndGet(id, Math::max);
                taken.add(id);
              }
              return taken;
            });
    assertEquals(160, Collections.max(ids));
  }

  @Test
  @SuppressWarnings("deprecation") // threadId is new in Java 19
  void nextIdAllocatesNothing() {
    Counter counter = one.counter("wide", CounterSettings.defaults().step(1_000_000));
    counter.nextId();
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    long before = threads.getThreadAllocatedBytes(Thread.currentThread().getId());
    for (int i = 0; i < 90_000; i++) {
      counter.nextId();
    }
    long allocated = threads.getThreadAllocatedBytes(Thread.currentThread().getId()) - before;
    assertTrue(allocated < 10_000, allocated + " bytes");
  }

  @Test
  void refusesWhatItCannotServe() throws Exception {
    assertFails("not_found", "no such counter", one.counter("later")::nextId);
    store(SEGMENTS + "/later", "\ufeff{\"next\": 9223372036854775805}\r\n");
    assertEquals(Long.MAX_VALUE - 2, one.counter("later").nextId());
    assertEquals(Long.MAX_VALUE - 1, one.counter("later").nextId());
    assertFails("exhausted", "later", one.counter("later")::nextId);

    String shape = "{\"format\":1,\"set\":\"x\",\"stores\":2,\"index\":0,\"start\":1,\"step\":10}";
    store(SEGMENTS + "/spread", new Json().put("next", 1).put("shape", shape).toString());
    assertFails("refused", "interleaved", one.counter("spread")::nextId);
    store(SEGMENTS + "/damaged", "{}");
    assertFails("refused", "lacks \"next\"", one.counter("damaged")::nextId);
    store(SEGMENTS + "/negative", "{\"next\":-5}");
    assertFails("refused", "want 0 or more", one.counter("negative")::nextId);
    store(SEGMENTS + "/stepless", "{\"next\":1,\"step\":0}");
    assertFails("refused", "its step", one.counter("stepless")::nextId);
    for (String name : Arrays.asList("", " a", "a\n", "\ud800", "SFNODE:store", "t-{n}")) {
      assertThrows(IllegalArgumentException.class, () -> one.counter(name), name);
    }
  }

  @Test
  void aDeclaredCounterThatIsGoneDoesNotStartAgain() throws Exception {
    try (SfnodeNode gone =
        SfnodeNode.builder(SERVER + CHROOT).maxClockSkew(Duration.ZERO).journal(false).join()) {
      assertEquals(1L, firstAnswer(gone.counter("once", CounterSettings.defaults())::nextId));
    }
    zk.delete(SEGMENTS + "/once", -1);
    assertFails("rewound", "it is gone", one.counter("once", CounterSettings.defaults())::nextId);
  }

  /** Stores the record of a loss that a raise by 500 has ended. */
  private static void settleALoss(String segments) throws Exception {
    StoreRecord record = StoreRecord.lostAt(1000);
    record.settled = true;
    record.by = 500;
    String znode = segments + "/" + Cluster.escape(Reserved.RECORD);
    store(znode, new Json().put("next", 9).put("shape", record.encode()).toString());
  }

  @Test
  void aCreatorThatPausedThroughALossKeepsTheMargin() throws Exception {
    String chroot = "/" + UUID.randomUUID();
    String segments = chroot + "/sfnode/default/segments";
    try (SfnodeNode node = join(chroot, Duration.ZERO)) {
      store(segments, "");
      settleALoss(segments);
      store(segments + "/late", "{\"next\":1}");
      assertEquals(501L, firstAnswer(node.counter("late", CounterSettings.defaults())::nextId));
      assertEquals(501, node.counter("new", CounterSettings.defaults()).nextId());
      String earlier = new Notice(0, 0, 900, "", false, "").toShape().toString();
      store(segments + "/noted", new Json().put("next", 1).put("shape", earlier).toString());
      assertEquals(501, node.counter("noted", CounterSettings.defaults()).nextId());
    }
  }

  @Test
  void aPeriodThatBeginsAfterALossSaysSo() throws Exception {
    String chroot = "/" + UUID.randomUUID();
    String segments = chroot + "/sfnode/default/segments";
    try (SfnodeNode node = join(chroot, Duration.ZERO)) {
      store(segments, "");
      String record = segments + "/" + Cluster.escape(Reserved.RECORD);
      String loss = StoreRecord.lostAt(1000).encode();
      store(record, new Json().put("next", 9).put("shape", loss).toString());
      shown = Instant.parse("2025-06-01T04:00:00Z"); // near midnight it would make two counters
      assertEquals("20250601-1", firstAnswer(node.numbers("{yyyyMMdd}-{n}", SHANGHAI)::next));
      List<String> names = new ArrayList<>(zk.getChildren(segments, false));
      names.remove(Cluster.escape(Reserved.RECORD));
      Json stored = Json.parse(zk.getData(segments + "/" + names.get(0), false, null));
      assertEquals(
          new Notice(0, 0, 1000, "", false, "").toShape().toString(), stored.string("shape"));
    }
  }

  @Test
  void keysThatDifferInCaseShareACount() {
    Numbers tickets = one.numbers("T-{key}-{n}");
    assertEquals("T-acme-1", tickets.next("acme"));
    assertFalse(tickets.next("ACME").equalsIgnoreCase("T-acme-1"));
    assertEquals("T-华为/..-1", tickets.next("华为/.."));
    assertThrows(IllegalArgumentException.class, tickets::next);
    assertThrows(IllegalArgumentException.class, () -> one.numbers("K{n}").next(""));
  }

  @Test
  void noKeyStopsAnother() {
    Numbers tickets = one.numbers("{key}-{n}");
    assertThrows(IllegalArgumentException.class, () -> tickets.next("sfnode:lost:acme"));
    assertEquals("acme-1", tickets.next("acme"));
  }

  @Test
  void buffersStrandLittleOfAWidth() throws Exception {
    Numbers quiet = two.numbers("W{n:3}");
    Set<String> numbers = IntStream.range(0, 200).mapToObj(i -> quiet.next()).collect(toSet());
    Numbers busy = one.numbers("W{n:3}");
    assertFails(
        "exhausted",
        "999",
        () -> {
          while (true) {
            assertTrue(numbers.add(busy.next()));
          }
        });
    assertTrue(numbers.size() >= 980 && numbers.contains("W999"), numbers.size() + " numbers");
    assertEquals("W1000", one.numbers("W{n:4}").next());
  }

  @Test
  void midnightIsPreparedAndAClockMayStepBackOverIt() throws Exception {
    Numbers orders = one.numbers("ORD{yyyyMMdd}-{n:6}", SHANGHAI);
    shown = Instant.parse("2025-12-31T15:59:59.999Z");
    assertEquals("ORD20251231-000001", orders.next());
    eventually(() -> storedNext("ord20260101-{n@20260101}") > 1);
    shown = shown.plusMillis(1);
    assertEquals("ORD20260101-000001", orders.next());
    shown = shown.minusMillis(1);
    assertEquals("ORD20251231-000002", orders.next());

    shown = Instant.parse("2025-12-31T17:00:00Z");
    String elsewhere = two.numbers("ORD{yyyyMMdd}-{n:6}", ZoneOffset.UTC).next();
    assertTrue(elsewhere.matches("ORD20251231-0000(0[3-9]|1.)"), elsewhere);
  }

  @Test
  void midnightNeedsNoStore() throws Exception {
    Numbers orders = one.numbers("M{yyyyMMdd}-{key}-{n:6}", SHANGHAI);
    shown = Instant.parse("2025-12-31T15:59:59Z");
    assertEquals("M20251231-acme-000001", orders.next("acme"));
    String tomorrow = "m20260101-acme-{n@20260101}";
    eventually(() -> storedNext(tomorrow) > 1);
    eventually( // the buffer follows a load that comes later
        () -> {
          IntStream.range(0, 100).forEach(i -> orders.next("acme"));
          return storedNext(tomorrow) > 50;
        });
    String znode = SEGMENTS + "/" + Cluster.escape(tomorrow);
    zk.setACL(znode, Ensemble.parseAcl("world:anyone:a"), -1); // no further range can be had
    shown = shown.plusSeconds(1);
    assertEquals("M20260101-acme-000001", orders.next("acme"));
    assertEquals("M20260101-acme-000002", orders.next("acme"));
    zk.setACL(znode, ZooDefs.Ids.OPEN_ACL_UNSAFE, -1);
  }

  @Test
  void anHourThatComesTwiceCountsOn() {
    Numbers hourly = one.numbers("H{yyyyMMddHH}-{n}", ZoneId.of("Europe/Berlin"));
    shown = Instant.parse("2025-10-26T00:30:00Z");
    assertEquals("H2025102602-1", hourly.next());
    shown = shown.plusSeconds(3600);
    assertEquals("H2025102602-2", hourly.next());
  }

  @Test
  void oldPeriodsAreRemovedForGood() throws Exception {
    String chroot = "/" + UUID.randomUUID();
    String segments = chroot + "/sfnode/default/segments";
    Counter closed;
    try (SfnodeNode node = join(chroot, Duration.ofDays(100))) {
      store(segments, "");
      List<String> names =
          IntStream.rangeClosed(1, 5)
              .mapToObj(day -> Cluster.escape("d2024010" + day + "-{n@2024010" + day + "}"))
              .collect(toList());
      for (String name : names) {
        store(segments + "/" + name, "{\"next\":50}");
      }
      for (int days = 90; days < 95; days++) { // past only by this node's clock
        LocalDate day = LocalDate.now(ZoneOffset.UTC).plusDays(days);
        String name = "ahead{n@" + day.toString().replace("-", "") + "}";
        store(segments + "/" + Cluster.escape(name), "{\"next\":50}");
      }
      // With these, the list of names is longer than ZooKeeper's client takes by default.
      String padding = Cluster.escape(String.join("", Collections.nCopies(120, "长")));
      for (int batch = 0; batch < 4; batch++) {
        Transaction many = zk.transaction();
        for (int i = 0; i < 300; i++) {
          many.create(
              segments + "/" + padding + batch + i,
              null,
              ZooDefs.Ids.OPEN_ACL_UNSAFE,
              CreateMode.PERSISTENT);
        }
        many.commit();
      }
      Numbers daily = node.numbers("D{yyyyMMdd}-{n}", ZoneOffset.UTC);
      for (String name : names.subList(0, 2)) {
        eventually(() -> zk.exists(segments + "/" + name, false) == null);
      }
      assertNotNull(zk.exists(segments + "/" + names.get(2), false));
      shown = Instant.parse("2024-01-05T12:00:00Z");
      assertEquals("D20240105-50", daily.next());
      shown = Instant.parse("2024-01-02T12:00:00Z");
      assertFails("not_found", "long past", daily::next);
      closed = node.counter("plain", CounterSettings.defaults());
      assertEquals(1, closed.nextId(), "a removal is no loss");
    }
    assertFails("shutting_down", "closed", closed::nextId);
  }
}
