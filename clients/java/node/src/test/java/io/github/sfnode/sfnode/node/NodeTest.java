package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.sun.management.ThreadMXBean;
import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.ZooDefs;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;

/** Nodes on a real ZooKeeper, which integration/java starts. */
@EnabledIfSystemProperty(named = "sfnode.zookeeper", matches = ".+")
@SuppressWarnings("try")
class NodeTest {
  private static final String SERVER = System.getProperty("sfnode.zookeeper");
  private static final Logger CLIENT_LOG = Logger.getLogger("org.apache.zookeeper");
  private static final Logger NODE_LOG = Logger.getLogger(SfnodeNode.class.getName());
  private static ZooKeeper zk;

  private final String chroot = "/" + UUID.randomUUID() + "/ids";
  private final String cluster = chroot + "/sfnode/default";
  private final List<String> lines = new CopyOnWriteArrayList<>();
  private volatile Consumer<String> appender = lines::add;
  private final Handler handler =
      new Handler() {
        @Override
        public void publish(LogRecord record) {
          appender.accept(record.getMessage());
        }

        @Override
        public void flush() {}

        @Override
        public void close() {}
      };

  @BeforeAll
  static void connect() throws Exception {
    CLIENT_LOG.setLevel(Level.SEVERE);
    NODE_LOG.setUseParentHandlers(false);
    zk = new ZooKeeper(SERVER, 60_000, event -> {});
  }

  @AfterAll
  static void disconnect() throws Exception {
    zk.close();
  }

  @BeforeEach
  void readTheLog() {
    NODE_LOG.addHandler(handler);
  }

  @AfterEach
  void leaveTheLog() {
    NODE_LOG.removeHandler(handler);
  }

  @Test
  void joinsIssuesAndLeavesNothingRunning() throws Exception {
    Set<Thread> before = Thread.getAllStackTraces().keySet();
    SfnodeNode node = builder().name("api/1").address("10.0.0.1").join();
    long[] ids = new long[10_000];
    node.fill(ids);
    for (int i = 1; i < ids.length; i++) {
      assertTrue(ids[i - 1] < ids[i]);
    }
    long last = node.getAsLong();
    assertTrue(last > ids[ids.length - 1]);
    Status status = node.status();
    assertTrue(status.connected() && !status.error().isPresent(), status.toString());
    assertFalse(status.reservationLeft().isZero());

    String member = zk.getChildren(cluster + "/members", false).get(0);
    int worker = node.layout().decode(last).worker();
    assertEquals(Long.parseLong(member.split("-")[1]) % 1024, worker);
    assertEquals(worker, node.workerId());
    List<Thread> started = threadsSince(before);
    assertTrue(!started.isEmpty() && started.stream().allMatch(Thread::isDaemon));

    Thread.currentThread().interrupt();
    node.close();
    assertTrue(Thread.interrupted());
    node.close();
    assertEquals(Reason.CLOSED, assertThrows(SfnodeException.class, node::nextId).reason());
    assertThrows(SfnodeException.class, () -> node.fill(ids));
    assertArrayEquals(new long[ids.length], ids);
    long lastTime = node.layout().decode(last).time().toEpochMilli();
    assertEquals("", read("/workers/" + worker).string("token"));
    assertEquals(lastTime + 1, read("/workers/" + worker).number("until", 0));
    assertTrue(read("/nodes/api%2F1").number("timestamp", 0) >= lastTime);
    assertEquals(Collections.emptyList(), zk.getChildren(cluster + "/members", false));
    eventually(() -> threadsSince(before).isEmpty());
  }

  @Test
  void issuesWithoutAllocatingOrSpinning() {
    ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    @SuppressWarnings("deprecation") // its successor is not in Java 8
    long self = Thread.currentThread().getId();
    // 5,000 IDs take 2.5 s at this layout's rate, so the caller mostly waits.
    try (SfnodeNode node = builder().layout(Layout.parse("sequence=2,unit=2ms")).join()) {
      for (int i = 0; i < 50; i++) {
        node.nextId();
      }
      long cpu = threads.getCurrentThreadCpuTime();
      long bytes = threads.getThreadAllocatedBytes(self);
      Thread.currentThread().interrupt(); // which would end every park at once
      for (int i = 0; i < 5000; i++) {
        node.nextId();
      }
      bytes = threads.getThreadAllocatedBytes(self) - bytes;
      cpu = threads.getCurrentThreadCpuTime() - cpu;
      assertTrue(Thread.interrupted());
      assertTrue(bytes < 1000, bytes + " bytes"); // measuring takes a few
      assertTrue(cpu < 250_000_000, cpu + " ns");
    }
  }

  @Test
  void sharesAPoolAndHoldsToTheStoredSettings() {
    Layout layout = Layout.parse("sonyflake");
    try (SfnodeNode first =
            builder().layout(layout).workers(7, 8).workerId(8).name("first").join();
        SfnodeNode second = builder().join()) {
      assertEquals(layout, second.layout());
      assertEquals(7, layout.decode(second.nextId()).worker());
      assertRefused(builder(), "cluster_full", "7-8");
      assertRefused(builder().workerId(8), "worker_taken", "\"first\"");
      assertRefused(builder().workerId(9), "refused", "outside 7-8");
      assertRefused(builder().workers(7, 9), "refused", "worker range 7-8");
      assertRefused(builder().layout(Layout.parse("twitter")), "refused", "has the layout");
      long last = first.nextId();
      first.close();
      try (SfnodeNode heir = builder().layout(Layout.parse("sonyflake,datacenter=3")).join()) {
        assertEquals(8, heir.workerId());
        assertTrue(heir.nextId() > last);
      }
    }
  }

  @Test
  void refusesAWrongClockAFenceAndDamage() throws Exception {
    assertRefused(builder().noCreate(true), "refused", "does not exist");
    assertNull(zk.exists(chroot, false));
    builder().workers(0, 0).name("a").join().close();
    SfnodeNode.Builder again = builder().name("a");
    assertEquals("clock_behind", failure(again, -60_000).code().get());
    assertEquals("clock_skew", failure(again, 60_000).code().get());

    write("/workers/0", "{\"token\":\"\"}");
    assertRefused(again, "refused", "/workers/0: it has no valid \"until\"");
    assertFalse(read("/workers/0").has("until"));
    write(
        "",
        Settings.of(read(""))
            .fencedUntil(System.currentTimeMillis() + 600_000)
            .toJson()
            .toString());
    assertRefused(again, "fenced", "no node may join before");
    write("/nodes/a", "{}");
    assertRefused(again, "refused", "/nodes/a");
    write("", "{\"format\":2}");
    assertRefused(again, "refused", "upgrade sfnode");
  }

  @Test
  void warnsOfANewClusterBesideAnother() throws Exception {
    builder().cluster("orders").workers(0, 9).join().close();
    builder().cluster("ordres").workers(9, 10).join().close();
    eventually(
        () ->
            logged(
                "created a new cluster at " + chroot + "/sfnode/ordres",
                chroot + "/sfnode/orders (0-9)"));
  }

  @Test
  void warnsOfLeafAtEveryJoin() throws Exception {
    builder().join().close();
    String path = chroot;
    for (String name :
        new String[] {"/snowflake", "/app", "/forever", "/10.0.0.1:8080-0000000000"}) {
      path += name;
      zk.create(path, null, ZooDefs.Ids.OPEN_ACL_UNSAFE, CreateMode.PERSISTENT);
    }
    builder().join().close();
    eventually(() -> logged("Leaf has handed out", chroot + "/snowflake/app/forever (0-0)"));
  }

  @Test
  void putsADeletedClusterBackFenced() throws Exception {
    try (SfnodeNode node = builder().workers(4, 5).join()) {
      eventually(this::deleteTree);
      eventually(() -> zk.exists(cluster + "/workers/" + node.workerId(), false) != null);
      assertEquals("4-5", Settings.of(read("")).workers.toString());
      assertRefused(builder(), "fenced", "fenced");
      assertEquals(1, node.status().storeLosses());
      assertTrue(node.nextId() > 0);
      eventually(() -> logged("the store lost data", ""));
    }
  }

  @Test
  void fencesWhenItsRecordIsRewound() throws Exception {
    try (SfnodeNode node = builder().outageBudget(Duration.ofSeconds(2)).join()) {
      String record = "/workers/" + node.workerId();
      Json old = read(record);
      eventually(() -> read(record).number("until", 0) > old.number("until", 0) + 500);
      assertEquals(0, read("").number("notBefore", -1));
      write(record, old.toString());
      eventually(() -> read("").number("notBefore", 0) > old.number("until", 0) + 10_000);
      assertEquals(1, read(record).number("repairs", 0));
    }
  }

  @Test
  void followsTheWallClockOnlyForwardAndOnlyIfZooKeeperAgrees() throws Exception {
    AtomicLong offset = new AtomicLong(-5000);
    try (SfnodeNode node =
        builder()
            .outageBudget(Duration.ofSeconds(1))
            .join(() -> System.currentTimeMillis() + offset.get())) {
      offset.set(0);
      eventually(() -> node.status().clockOffset().toMillis() > -1000);
      offset.set(3_600_000);
      eventually(() -> logged("is not followed", ""));
      offset.set(-3_600_000);
      eventually(() -> !node.status().error().isPresent());
      long time = node.layout().decode(node.nextId()).time().toEpochMilli();
      assertTrue(Math.abs(time - System.currentTimeMillis()) < 60_000);
    }
  }

  @Test
  void renewsWhileTheLoggerIsBlocked() throws Exception {
    CountDownLatch blocked = new CountDownLatch(1);
    CountDownLatch freed = new CountDownLatch(1);
    appender =
        line -> {
          blocked.countDown();
          while (freed.getCount() > 0) {
            Driver.pause(10);
          }
        };
    try (SfnodeNode node = builder().outageBudget(Duration.ofSeconds(30)).join()) {
      blocked.await();
      eventually(this::deleteTree); // which is worth several lines
      String record = "/workers/" + node.workerId();
      long wanted = System.currentTimeMillis() + 31_500; // takes a later heartbeat
      eventually(
          () ->
              zk.exists(cluster + record, false) != null
                  && read(record).number("until", 0) > wanted);
      freed.countDown();
    } finally {
      freed.countDown();
    }
  }

  @Test
  void digestCredentialsLockOthersOut() throws Exception {
    try (SfnodeNode node = builder().auth("digest:ids:secret").join();
        SfnodeNode second = builder().auth("digest:ids:secret").join()) {
      assertNotEquals(node.workerId(), second.workerId());
      assertRefused(builder(), "refused", "denies access");
      assertRefused(builder().auth("digest:ids:wrong"), "refused", "denies access");
      assertEquals(1, read("").number("format", 0));
    }
  }

  @Test
  void passesOverASilentServerAndGivesUpInTime() throws Exception {
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      String address = "127.0.0.1:" + silent.getLocalPort();
      SfnodeNode.builder(address + "," + SERVER + chroot)
          .joinTimeout(Duration.ofMinutes(1))
          .join()
          .close();
      SfnodeException error =
          failure(SfnodeNode.builder(address).joinTimeout(Duration.ofMillis(300)), 0);
      assertEquals(Reason.UNAVAILABLE, error.reason());
      assertTrue(error.getMessage().contains(address), error.getMessage());
    }
  }

  @Test
  void anInterruptEndsAJoin() {
    Thread.currentThread().interrupt();
    assertEquals(Reason.INTERRUPTED, failure(builder(), 0).reason());
    assertTrue(Thread.interrupted());
  }

  @Test
  void prunesOnlyOldNames() throws Exception {
    builder().name("new").join().close();
    for (String[] record : new String[][] {{"old", "{\"timestamp\":1}"}, {"damaged", "?"}}) {
      zk.create(
          cluster + "/nodes/" + record[0],
          record[1].getBytes(UTF_8),
          Ensemble.parseAcl("world:anyone:cdrwa"),
          CreateMode.PERSISTENT);
    }
    Connection connection = new Connection(new Ensemble(SERVER, 10_000, null));
    try {
      connection.limit(Deadline.in(60_000));
      new Cluster(new Store(connection, null), chroot, "default")
          .pruneNames(System.currentTimeMillis());
    } finally {
      connection.close();
    }
    assertEquals(
        "damaged,new",
        zk.getChildren(cluster + "/nodes", false).stream()
            .sorted()
            .collect(Collectors.joining(",")));
  }

  private SfnodeNode.Builder builder() {
    return SfnodeNode.builder(SERVER + chroot).joinTimeout(Duration.ofMinutes(1));
  }

  private static SfnodeException failure(SfnodeNode.Builder builder, long clockOffset) {
    return assertThrows(
        SfnodeException.class,
        () -> builder.join(() -> System.currentTimeMillis() + clockOffset).close());
  }

  private static void assertRefused(SfnodeNode.Builder builder, String code, String text) {
    SfnodeException error = failure(builder, 0);
    assertEquals(code, error.code().get(), error.getMessage());
    assertTrue(error.getMessage().contains(text), error.getMessage());
  }

  private boolean logged(String text, String more) {
    return lines.stream().anyMatch(line -> line.contains(text) && line.contains(more));
  }

  private Json read(String znode) throws Exception {
    return Json.parse(zk.getData(cluster + znode, false, new Stat()));
  }

  private void write(String znode, String text) throws Exception {
    zk.setData(cluster + znode, text.getBytes(UTF_8), -1);
  }

  /** Deletes all at once, and returns false if a node wrote in between. */
  private boolean deleteTree() throws Exception {
    List<Op> ops = new ArrayList<>();
    try {
      planDeletion(chroot, ops);
      zk.multi(ops);
      return true;
    } catch (KeeperException e) {
      return false;
    }
  }

  private static void planDeletion(String znode, List<Op> ops) throws Exception {
    for (String child : zk.getChildren(znode, false)) {
      planDeletion(znode + "/" + child, ops);
    }
    ops.add(Op.delete(znode, -1));
  }

  private static List<Thread> threadsSince(Set<Thread> before) {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> !before.contains(thread) && thread.getName().startsWith("sfnode-"))
        .collect(Collectors.toList());
  }

  private static void eventually(Callable<Boolean> condition) throws Exception {
    Deadline deadline = Deadline.in(60_000);
    while (!condition.call()) {
      assertFalse(deadline.passed(), "the condition never held");
      Thread.sleep(20);
    }
  }
}
