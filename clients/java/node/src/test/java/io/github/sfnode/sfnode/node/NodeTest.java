package io.github.sfnode.sfnode.node;

import static io.github.sfnode.sfnode.node.Waits.eventually;
import static io.github.sfnode.sfnode.node.Waits.firstAnswer;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MINUTES;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;
import static org.junit.jupiter.api.parallel.ExecutionMode.CONCURRENT;
import static org.junit.jupiter.api.parallel.ResourceAccessMode.READ;
import static org.junit.jupiter.api.parallel.ResourceAccessMode.READ_WRITE;
import static org.junit.jupiter.api.parallel.ResourceLockTarget.CHILDREN;

import com.sun.management.ThreadMXBean;
import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.SfnodeException.Reason;
import io.github.sfnode.sfnode.node.JournalTest.InMemory;
import java.lang.management.ManagementFactory;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.FutureTask;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.LongSupplier;
import java.util.logging.Handler;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;
import java.util.stream.Collectors;
import org.apache.zookeeper.CreateMode;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.Op;
import org.apache.zookeeper.OpResult;
import org.apache.zookeeper.ZooDefs.OpCode;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Stat;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ResourceLock;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Nodes on a real ZooKeeper, which integration/java starts. */
@EnabledIfSystemProperty(named = "sfnode.zookeeper", matches = ".+")
@SuppressWarnings("try")
@ResourceLock(value = NodeTest.JVM, mode = READ, target = CHILDREN)
class NodeTest {
  /** Most tests only wait, and so run side by side. A few need all threads, or the logger. */
  static final String JVM = "jvm";

  private static final String SERVER = System.getProperty("sfnode.zookeeper");
  private static final Logger CLIENT_LOG = Logger.getLogger("org.apache.zookeeper");
  private static final Logger NODE_LOG = Logger.getLogger(SfnodeNode.class.getName());
  private static ZooKeeper zk;

  private final String chroot = "/" + UUID.randomUUID() + "/ids";
  private final String cluster = chroot + "/sfnode/default";
  private final List<String> lines = new CopyOnWriteArrayList<>();
  private final String name = UUID.randomUUID().toString();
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
  @ResourceLock(value = JVM, mode = READ_WRITE)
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
  @Execution(CONCURRENT)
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
  @Execution(CONCURRENT)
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
  @Execution(CONCURRENT)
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

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "/sfnode/orders | {'workers':{'first':0,'last':9}} | /sfnode/orders (0-9)",
        "/sfnode/b | {'workers':{'last':1},'leavingWorkers':[{'first':2,'last':2}]} | /b (2-2)",
        "/snowflake/team/app/forever/10.0.0.1:80-0000000002 | | /team/app/forever (0-2)",
        "/cosid/shop/__counter | | /cosid/shop (0-2)",
      })
  @Execution(CONCURRENT)
  void refusesANewClusterOnTheWorkerIdsOfANeighbour(String znode, String record, String named)
      throws Exception {
    create(
        znode,
        record == null ? new byte[] {0, 0, 0, 3} : record.replace('\'', '"').getBytes(UTF_8));
    SfnodeNode.Builder typo = builder().cluster("ordres").workers(2, 2).allowOverlap(false);
    assertRefused(typo, "refused", named);
    assertNull(zk.exists(chroot + "/sfnode/ordres", false));
  }

  @Test
  @Execution(CONCURRENT)
  void createsAClusterApartFromItsNeighboursOrWhenAllowed() throws Exception {
    Layout wide = Layout.parse("sonyflake"); // other tests use the low worker IDs
    int worker = 2000 + new Random().nextInt(60_000);
    SfnodeNode.Builder apart = builder().layout(wide).workers(worker, worker).allowOverlap(false);
    apart.cluster("orders").join().close();
    apart.cluster("ordres").allowOverlap(true).join().close();
    eventually(() -> logged("new cluster at " + chroot + "/sfnode/ordres", "/sfnode/orders ("));
  }

  @Test
  @Execution(CONCURRENT)
  void warnsOfLeafAtEveryJoin() throws Exception {
    builder().join().close();
    create("/snowflake/app/forever/10.0.0.1:8080-0000000000", null);
    builder().join().close();
    eventually(() -> logged("Leaf has handed out", chroot + "/snowflake/app/forever (0-0)"));
  }

  @Test
  @Execution(CONCURRENT)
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
  @Execution(CONCURRENT)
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
  @Execution(CONCURRENT)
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
  @ResourceLock(value = JVM, mode = READ_WRITE)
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
  @Execution(CONCURRENT)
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
  @Execution(CONCURRENT)
  void aPasswordProtectsWhatItCreatesOnceNoLiveNodeLacksOne() throws Exception {
    SfnodeNode.Builder guarded = builder().auth("digest:ids:secret");
    try (SfnodeNode open = builder().join();
        SfnodeNode beside = guarded.join()) {
      assertEquals(Acls.OPEN, zk.getACL(cluster + "/workers/" + beside.workerId(), new Stat()));
    }
    guarded.name("later").join().close();
    assertFalse(Acls.isOpen(zk.getACL(cluster + "/nodes/later", new Stat())));
  }

  @Test
  @Execution(CONCURRENT)
  void putsBackTheAclOfAClusterThatCameBackOpen() throws Exception {
    try (SfnodeNode node = builder().auth("digest:ids:secret").join();
        ZooKeeper owner = new ZooKeeper(SERVER, 60_000, event -> {})) {
      owner.addAuthInfo("digest", "ids:secret".getBytes(UTF_8));
      owner.addAuthInfo("digest", "ids:second".getBytes(UTF_8));
      owner.setACL(cluster, Ensemble.parseAcl("auth::cdrwa,world:anyone:r"), -1);
      List<ACL> before = owner.getACL(cluster, new Stat());
      for (String znode : new String[] {"/members", "/workers", "/nodes"}) {
        owner.setACL(cluster + znode, before, -1);
      }
      String record = "/workers/" + node.workerId();
      long later = read(record).number("until", 0) + 4000; // the second heartbeat from now
      try (SfnodeNode second = builder().auth("digest:ids:second").name("second").join()) {
        eventually(() -> read(record).number("until", 0) > later);
        createAnew(owner, Acls.OPEN);
        eventually(() -> node.status().storeLosses() + second.status().storeLosses() == 2);
        for (String znode :
            new String[] {"", "/workers", record, "/workers/" + second.workerId()}) {
          eventually(() -> before.equals(owner.getACL(cluster + znode, new Stat())));
        }
      }
    }
  }

  @Test
  @Execution(CONCURRENT)
  void stopsWhenItIsLockedOutOfAWipedCluster() throws Exception {
    try (SfnodeNode node =
            builder().auth("digest:ids:secret").minReservation(Duration.ofMinutes(10)).join();
        ZooKeeper owner = new ZooKeeper(SERVER, 60_000, event -> {})) {
      owner.addAuthInfo("digest", "ids:secret".getBytes(UTF_8));
      createAnew(owner, Ensemble.parseAcl("digest:other:hash:cdrwa,world:anyone:r"));
      eventually(() -> node.status().error().isPresent());
      assertThrows(SfnodeException.class, node::nextId);
    }
  }

  /** Is a wipe, after which a command comes first. */
  private void createAnew(ZooKeeper owner, List<ACL> acl) throws Exception {
    byte[] settings = read("").bytes();
    eventually(
        () -> {
          List<Op> ops = new ArrayList<>();
          try {
            planDeletion(cluster, ops);
            ops.add(Op.create(cluster, settings, acl, CreateMode.PERSISTENT));
            return !owner.multi(ops).isEmpty();
          } catch (KeeperException e) {
            return false;
          }
        });
  }

  @Test
  @Execution(CONCURRENT)
  void aStoreThatComesBackOlderRepeatsNothing(@TempDir Path directory) throws Exception {
    SfnodeNode.Builder host = journaled(directory).workers(0, 0).maxClockSkew(Duration.ZERO);
    LongSupplier anHourLater = () -> System.currentTimeMillis() + 3_600_000;
    try (SfnodeNode early = host.join()) {
      firstAnswer(early.counter("invoices", CounterSettings.defaults())::nextId);
    }
    List<Op> backup = new ArrayList<>();
    planCreation(chroot, backup);
    long last;
    try (SfnodeNode forgotten = host.join(anHourLater)) {
      firstAnswer(forgotten.counter("invoices")::nextId);
      forgotten.counter("invoices").fill(new long[10_000]);
      last = forgotten.nextId();
    }
    assertTrue(deleteTree());
    zk.multi(backup);

    assertRefused(host, "clock_behind", "has already been at");
    try (SfnodeNode after = host.join(anHourLater)) {
      assertTrue(after.nextId() > last);
      assertEquals(0, after.status().storeLosses(), "the refused start has proved the loss");
      assertRewound(after.counter("invoices"));
    }
  }

  @Test
  @Execution(CONCURRENT)
  void aLossCountsThoughTheNameRecordCannotBePutBack(@TempDir Path directory) throws Exception {
    journaled(directory).workers(0, 0).join().close();
    zk.delete(cluster + "/workers/0", -1);
    zk.delete(cluster + "/nodes/" + name, -1);
    zk.setACL(cluster + "/nodes", Ensemble.parseAcl("world:anyone:r"), -1);
    try (SfnodeNode after = journaled(directory).join()) {
      assertEquals(1, after.status().storeLosses());
    }
  }

  @Test
  @Execution(CONCURRENT)
  @EnabledOnOs(OS.LINUX)
  void aReleaseWhoseReplyWasLostLeavesNoHeir(@TempDir(factory = InMemory.class) Path directory)
      throws Exception {
    try (SfnodeNode node = journaled(directory).workers(0, 0).join()) {
      // This is what the second try of such a release finds.
      write("/workers/0", read("/workers/0").put("token", "").toString());
    }
    Journal next = nodeJournal(directory, SERVER + chroot);
    next.close();
    assertTrue(next.found != null && !next.heir);
  }

  @Test
  @Execution(CONCURRENT)
  @EnabledOnOs(OS.LINUX)
  void anHeirStartsAfterItsPredecessorThoughTheClockHasSteppedBack(
      @TempDir(factory = InMemory.class) Path directory) throws Exception {
    journaled(directory).join().close();
    Journal closed = nodeJournal(directory, SERVER + chroot);
    closed.close();
    try (ClosedPort down = new ClosedPort()) {
      long moment = Origin.now();
      long time = System.currentTimeMillis() + 1500;
      Json record = closed.found.object("record").put("token", "T").put("until", time + 600_000);
      Journal crashed = nodeJournal(directory, down.toString());
      crashed.post(
          closed.found.put("record", record).put("time", time).put("moment", moment),
          Journal.Purpose.HAND_OVER);
      crashed.close();
      long reached = time + Origin.now() - moment;
      try (SfnodeNode heir =
          SfnodeNode.builder(down.toString()).name(name).stateDir(directory).join()) {
        assertTrue(heir.layout().decode(heir.nextId()).time().toEpochMilli() > reached);
      }
    }
  }

  private Journal nodeJournal(Path directory, String address) {
    return new Journal(directory, "node", address, "default", new Log("default", name));
  }

  @Test
  @Execution(CONCURRENT)
  void afterAPowerCutTheJournalPutsBackWhatWasLost(@TempDir Path directory) throws Exception {
    SfnodeNode before = journaled(directory).layout(Layout.parse("js53")).workers(0, 63).join();
    long last = before.nextId();
    before.close();
    assertTrue(deleteTree());
    try (SfnodeNode after = journaled(directory).join()) {
      assertEquals(before.layout(), after.layout());
      assertEquals(before.workerId(), after.workerId());
      assertTrue(after.nextId() > last);
      assertEquals(1, after.status().storeLosses());
      assertEquals("0-63", Settings.of(read("")).workers.toString());
      assertEquals(0, read("").number("notBefore", -1));
      assertRewound(after.counter("invoices", CounterSettings.defaults()));
    }
    assertTrue(deleteTree());
    builder().join().close();
    assertRefused(journaled(directory), "refused", "created anew");
    journaled(directory).workers(0, 1023).join().close();
  }

  @Test
  @Execution(CONCURRENT)
  void aJournalPutsNoClusterBackOnTheWorkerIdsOfANeighbour(@TempDir Path directory)
      throws Exception {
    journaled(directory).workers(2, 2).join().close();
    assertTrue(deleteTree());
    create("/sfnode/orders", "{\"workers\":{\"first\":0,\"last\":9}}".getBytes(UTF_8));
    assertRefused(journaled(directory).allowOverlap(false), "refused", "could issue the same IDs");
    assertNull(zk.exists(cluster, false));
  }

  private SfnodeNode.Builder journaled(Path directory) {
    return builder().journal(true).stateDir(directory);
  }

  @Test
  @Execution(CONCURRENT)
  void saysWhatAJoinWaitsForAndStopsWhenInterrupted() throws Exception {
    try (ClosedPort down = new ClosedPort()) {
      SfnodeNode.Builder patient =
          SfnodeNode.builder(down.toString()).name(name).joinTimeout(Duration.ofHours(1));
      FutureTask<SfnodeException> join = new FutureTask<>(() -> failure(patient, 0));
      Thread joining = new Thread(join);
      joining.start();
      eventually(() -> logged("waiting to join", down + " cannot be reached"));
      joining.interrupt();
      assertEquals(Reason.INTERRUPTED, join.get().reason());
    }
  }

  @Test
  @Execution(CONCURRENT)
  void passesOverASilentServerAndGivesUpInTime() throws Exception {
    try (ServerSocket silent = new ServerSocket(0, 50, InetAddress.getLoopbackAddress())) {
      String address = "127.0.0.1:" + silent.getLocalPort();
      SfnodeNode.builder(address + "," + SERVER + chroot)
          .allowOverlap(true)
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
  @Execution(CONCURRENT)
  void aShortTimeoutDoesNotShortenTheListening() throws Exception {
    // Only a node that has listened to the end says that there is no cluster.
    SfnodeNode.Builder hasty = builder().noCreate(true).joinTimeout(Duration.ofSeconds(3));
    eventually(
        () -> {
          Deadline listened = Deadline.in(Rules.WOKEN_REACTION);
          boolean refused = failure(hasty, 0).reason() == Reason.REFUSED;
          assertTrue(!refused || listened.passed());
          return refused;
        });
  }

  @Test
  @Execution(CONCURRENT)
  void anInterruptEndsAJoin() {
    Thread.currentThread().interrupt();
    assertEquals(Reason.INTERRUPTED, failure(builder(), 0).reason());
    assertTrue(Thread.interrupted());
  }

  @Test
  @Execution(CONCURRENT)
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
      new Cluster(new Store(connection, null, null), chroot, "default")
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

  @Test
  void replacesAMissingSealAndRefusesASecond() throws Exception {
    create("/sfnode/default/@seal", null);
    new Options(builder()).seal.vouch(zk);
    assertEquals(1, zk.getChildren(cluster + "/@seal", false).size());
    create("/sfnode/default/@seal/old", null);
    Seal seal = new Options(builder()).seal;
    assertThrows(KeeperException.DataInconsistencyException.class, () -> seal.vouch(zk));
  }

  @Test
  void deletesTheOldSealFirstOrElseChecksIt() throws Exception {
    create("/sfnode/default/@seal/old", null);
    List<Integer> firstOps = new ArrayList<>();
    try (ZooKeeper watched =
        new ZooKeeper(SERVER, 60_000, event -> {}) {
          @Override
          public List<OpResult> multi(Iterable<Op> ops)
              throws InterruptedException, KeeperException {
            firstOps.add(ops.iterator().next().getType());
            return super.multi(ops);
          }
        }) {
      new Options(builder()).seal.vouch(watched);
      zk.setACL(cluster + "/@seal", Ensemble.parseAcl("world:anyone:r"), Store.ANY_VERSION);
      new Options(builder()).seal.vouch(watched);
    }
    assertEquals(Arrays.asList(OpCode.delete, OpCode.delete, OpCode.check), firstOps);
  }

  @Test
  void replacesTheSealWhileAnEarlierSessionWaitsForASilentServer() throws Exception {
    create("/sfnode/default/@seal/old", null);
    Seal seal = new Options(builder()).seal;
    CountDownLatch asked = new CountDownLatch(1);
    CountDownLatch replaced = new CountDownLatch(1);
    try (ZooKeeper silent =
        new ZooKeeper(SERVER, 60_000, event -> {}) {
          @Override
          public List<String> getChildren(String path, boolean watch)
              throws InterruptedException, KeeperException {
            asked.countDown();
            assertTrue(replaced.await(1, MINUTES), "the next session waited for this one");
            return super.getChildren(path, watch);
          }
        }) {
      FutureTask<Void> earlier =
          new FutureTask<>(
              () -> {
                seal.vouch(silent, true);
                return null;
              });
      new Thread(earlier).start();
      asked.await();
      seal.vouch(zk);
      assertNull(zk.exists(cluster + "/@seal/old", false));
      replaced.countDown();
      earlier.get();
    }
  }

  private SfnodeNode.Builder builder() {
    return SfnodeNode.builder(SERVER + chroot)
        .name(name)
        .allowOverlap(true)
        .journal(false)
        .joinTimeout(Duration.ofMinutes(1));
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

  private static void assertRewound(Counter counter) {
    SfnodeException error = assertThrows(SfnodeException.class, () -> firstAnswer(counter::nextId));
    assertEquals("rewound", error.code().get(), error.getMessage());
  }

  private boolean logged(String text, String more) {
    return lines.stream()
        .anyMatch(line -> line.contains(text) && line.contains(more) && line.contains(name));
  }

  private void create(String znode, byte[] data) throws Exception {
    String path = chroot + znode;
    for (int end = path.indexOf('/', 1); end > 0; end = path.indexOf('/', end + 1)) {
      if (zk.exists(path.substring(0, end), false) == null) {
        zk.create(path.substring(0, end), null, Acls.OPEN, CreateMode.PERSISTENT);
      }
    }
    zk.create(path, data, Acls.OPEN, CreateMode.PERSISTENT);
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

  private static void planCreation(String znode, List<Op> ops) throws Exception {
    ops.add(Op.create(znode, zk.getData(znode, false, null), Acls.OPEN, CreateMode.PERSISTENT));
    for (String child : zk.getChildren(znode, false)) {
      planCreation(znode + "/" + child, ops);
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
}
