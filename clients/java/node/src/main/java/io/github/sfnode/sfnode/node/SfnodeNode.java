package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeException;
import java.nio.file.FileSystems;
import java.nio.file.Path;
import java.time.Duration;
import java.time.ZoneId;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.LongSupplier;
import javax.sql.DataSource;
import org.slf4j.LoggerFactory;

/**
 * One member of a cluster, which issues Snowflake IDs that are unique across it. It is safe for
 * concurrent use, and its IDs strictly increase. An application needs only one.
 *
 * <pre>{@code
 * try (SfnodeNode node = SfnodeNode.builder("zk1:2181,zk2:2181").cluster("orders").join()) {
 *   long id = node.nextId();
 * }
 * }</pre>
 *
 * <p>A node reserves time in ZooKeeper before it stamps IDs with it. So no pause, partition, crash
 * or wrong clock can cause a duplicate, and the node keeps issuing through an outage for as long as
 * its reservation lasts.
 */
public final class SfnodeNode implements LongSupplier, AutoCloseable {
  private static final long CLOSE_TIMEOUT = 5000;

  /** Bounds giving back a claim after a failed join. */
  private static final long TIDY_TIMEOUT = 200;

  /** Added to the sleep of a caller who has filled a tick. Waking is what costs. */
  private static final long SATURATED_REST = 2;

  private static final long RENEWAL_POLL = 50;

  private final Options options;
  private final IdClock clock;
  private final Log log;
  private final Driver driver;
  private final Performer performer;
  private final Thread heartbeat;
  private final Counters counters;
  private final Object closing = new Object();
  private volatile boolean closed;

  private SfnodeNode(Options options, IdClock clock) {
    this.options = options;
    this.clock = clock;
    log = new Log(options.cluster, options.name);
    driver = new Driver(options, clock, log);
    performer = driver.performer;
    heartbeat = Threads.named("heartbeat").newThread(driver::beat);
    counters = new Counters(options, driver.connection, clock, log);
  }

  /**
   * Starts to describe a node.
   *
   * @param zookeeper {@code host:port,host:port}, which may end in a {@code /chroot}
   * @return a builder with the default settings
   * @throws IllegalArgumentException if the text is no such list
   */
  public static Builder builder(String zookeeper) {
    return new Builder(zookeeper);
  }

  private void join(long timeout) {
    try {
      long untilFirstTick = driver.join(timeout);
      heartbeat.start();
      Driver.pause(untilFirstTick);
    } catch (RuntimeException | Error e) {
      shutDown(TIDY_TIMEOUT);
      throw e;
    }
  }

  /**
   * Returns a new ID. It does no I/O, takes no lock and allocates nothing. When the layout's rate
   * is reached it sleeps until just after the next tick, and for 5 s at most. If the reservation
   * has just ended, as after a pause, it waits up to 5 s for the renewal.
   *
   * @return a positive ID, greater than all that this node has returned before
   * @throws SfnodeException if no reserved time is left, or the node is closed
   */
  public long nextId() {
    // A caller who was paused after reading the clock is refused for no good reason, so try twice.
    for (int tries = 0; ; tries++) {
      long now = clock.now();
      Generator generator = performer.issuing;
      long slot = generator.next(now);
      if (slot >= 0) {
        if (generator.due(slot) > now) {
          clock.await(generator.due(slot) + SATURATED_REST);
        }
        return generator.id(slot);
      }
      if (generator.equals(performer.settled()) && tries > 0 && !awaitRenewal(slot, tries)) {
        throw explain(slot);
      }
    }
  }

  /** Is {@link #nextId}. */
  @Override
  public long getAsLong() {
    return nextId();
  }

  /**
   * Fills an array with new IDs in increasing order. It waits as {@link #nextId} does, once for
   * each tick that the IDs span.
   *
   * @param ids is all zeros after an exception
   * @throws SfnodeException as {@link #nextId} does
   */
  public void fill(long[] ids) {
    int tries = 0;
    for (int filled = 0; filled < ids.length; ) {
      long now = clock.now();
      Generator generator = performer.issuing;
      long slot = generator.take(now, ids.length - filled);
      if (slot < 0
          && generator.equals(performer.settled())
          && tries > 0
          && !awaitRenewal(slot, tries)) {
        Arrays.fill(ids, 0);
        throw explain(slot);
      }
      tries = slot < 0 ? tries + 1 : 0;
      if (slot >= 0) {
        int count = generator.count(slot, ids.length - filled);
        for (int i = 0; i < count; i++) {
          ids[filled++] = generator.id(slot + i);
        }
        clock.await(generator.due(slot));
      }
    }
  }

  /**
   * Returns a segment counter that exists or is declared. It does not wait for the store.
   *
   * @throws IllegalArgumentException if the name is invalid
   */
  public Counter counter(String name) {
    return counters.counter(name);
  }

  /**
   * Declares a segment counter, which is created on its first use. It does not wait for the store.
   *
   * @throws IllegalArgumentException if the name is invalid, or in use with other settings
   */
  public Counter counter(String name, CounterSettings settings) {
    return counters.counter(name, Objects.requireNonNull(settings, "settings"));
  }

  /**
   * Declares a format such as {@code ORD{yyyyMMdd}-{n:6}}. It does not wait for the store.
   *
   * @param zone the zone of the date; may be null if the format has none
   * @throws IllegalArgumentException if it is no format, or could give one text twice
   */
  public Numbers numbers(String format, ZoneId zone) {
    return counters.numbers(format, zone);
  }

  /** Is {@link #numbers(String, ZoneId)} for a format with no date. */
  public Numbers numbers(String format) {
    return numbers(format, null);
  }

  /**
   * Tells the worker ID. It changes if a resize takes it out of the cluster's range, or if another
   * node takes it over after this one's reservation has ended.
   *
   * @return the present worker ID
   */
  public int workerId() {
    return performer.issuing.worker;
  }

  /** Returns the cluster's layout, which decodes the IDs. */
  public Layout layout() {
    return performer.issuing.layout;
  }

  /** Returns a snapshot. It does no I/O and takes no ID. */
  public Status status() {
    Status status = new Status();
    Generator generator = performer.issuing;
    status.cluster = options.cluster;
    status.name = options.name;
    status.workerId = generator.worker;
    status.time = clock.now();
    status.clockOffset = -clock.wallLead();
    status.reservedUntil = driver.report.reservedUntil;
    status.connected = driver.connection.connected();
    status.storeLosses = driver.report.losses;
    status.storeError = driver.report.cause;
    long slot = generator.take(status.time, 0);
    status.error = slot < 0 && generator.equals(performer.settled()) ? explain(slot) : null;
    return status;
  }

  /** Sleeps a moment, unless the trouble or the call's wait is too old for that. */
  private boolean awaitRenewal(long refusal, int tries) {
    boolean waits =
        refusal == Generator.NOT_RESERVED
            && !closed
            && !Thread.currentThread().isInterrupted()
            && tries * RENEWAL_POLL <= Report.RENEWAL_WAIT
            && driver.report.troubleLeft() > 0;
    if (waits) {
      Driver.pause(RENEWAL_POLL);
    }
    return waits;
  }

  private SfnodeException explain(long refusal) {
    if (closed) {
      return Errors.SHUTTING_DOWN.of("the node is closed");
    }
    if (refusal == Generator.OVERLOADED) {
      return Errors.OVERLOADED.of(
          "demand is more than 5 s ahead of what the layout can issue; spread the load over more nodes");
    }
    if (refusal == Generator.EXHAUSTED) {
      return Generator.exhausted(layout());
    }
    SfnodeException cause = driver.report.cause;
    // Whatever stops the renewal, the node keeps trying, so the caller may too.
    return new SfnodeException(
        SfnodeException.Reason.UNAVAILABLE,
        cause == null || cause.reason() != SfnodeException.Reason.UNAVAILABLE
            ? "unavailable"
            : cause.code().orElse(null),
        "the reservation ended at "
            + Errors.time(driver.report.reservedUntil)
            + ", and issuing resumes once it is renewed: "
            + (cause == null ? "ZooKeeper has not answered yet" : cause.getMessage()),
        cause);
  }

  /**
   * Stops issuing, frees the worker ID and ends the node's threads. It waits up to 5 s for
   * ZooKeeper. After that it logs a warning, and the reservation runs out by itself.
   */
  @Override
  public void close() {
    synchronized (closing) {
      if (!closed) {
        closed = true;
        performer.issuing.stop();
        shutDown(CLOSE_TIMEOUT);
      }
    }
  }

  /** Sets an interrupt aside, since applications often close on a thread that was interrupted. */
  private void shutDown(long timeout) {
    boolean interrupted = Thread.interrupted();
    counters.close();
    heartbeat.interrupt();
    while (heartbeat.isAlive()) {
      try {
        heartbeat.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    try {
      String until = Errors.time(driver.report.reservedUntil);
      SfnodeException failure = driver.leave(Deadline.in(timeout));
      if (failure != null && closed) {
        log.warn(
            "closed, but worker ID "
                + workerId()
                + " may stay reserved until "
                + until
                + ": "
                + failure.getMessage());
      }
    } finally {
      driver.connection.close();
      log.close();
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }

  /** A node's settings. Each method throws IllegalArgumentException at once for a bad value. */
  public static final class Builder {
    private static final Duration SECOND = Duration.ofSeconds(1);
    private static final Duration DAY = Duration.ofDays(1);

    final String zookeeper;
    String cluster = "default";
    String name;
    String address = "";
    Layout layout;
    Range workers;
    Integer pinned;
    boolean noCreate;
    long minReservation = Rules.DEFAULT_MIN_RESERVATION;
    long outageBudget = Rules.DEFAULT_OUTAGE_BUDGET;
    long maxSkew = Rules.DEFAULT_MAX_SKEW;
    long sessionTimeout = 10_000;
    String digest;
    String acl;
    DataSource counterPool;
    String counterTable;
    Path stateDir;
    boolean journal = true;
    boolean allowOverlap;
    private long joinTimeout = 10_000;

    private Builder(String zookeeper) {
      this.zookeeper = Objects.requireNonNull(zookeeper, "zookeeper");
      Ensemble unused = new Ensemble(zookeeper, 0, null);
    }

    /** Names the cluster, "default" unless set. IDs are unique within a cluster. */
    public Builder cluster(String cluster) {
      this.cluster = Options.checkName("cluster name", cluster);
      return this;
    }

    /**
     * Names the node, which is the host name unless set. A node refuses to start behind the last
     * time recorded under its name. Nodes may share a name.
     */
    public Builder name(String name) {
      this.name = Options.checkName("node name", name);
      return this;
    }

    /** Records where the node can be reached, for operators to read. */
    public Builder address(String address) {
      this.address = address.isEmpty() ? "" : Options.checkName("node address", address);
      return this;
    }

    /**
     * Sets the layout of a new cluster, and insists on it in an existing one. Without it a node
     * takes the stored layout, or {@code twitter}.
     */
    public Builder layout(Layout layout) {
      Settings.checkIssues(layout);
      layout.orderWarning().ifPresent(LoggerFactory.getLogger(SfnodeNode.class)::warn);
      try {
        Generator.checkLayout(layout, System.currentTimeMillis());
      } catch (SfnodeException e) {
        throw new IllegalArgumentException(e.getMessage(), e);
      }
      this.layout = layout;
      return this;
    }

    /**
     * Sets the worker IDs of a new cluster, both ends included, and insists on them in an existing
     * one. Without it a node takes the stored range, or all that the layout has.
     */
    public Builder workers(int first, int last) {
      Options.require(
          0 <= first && first <= last,
          "the worker range is " + first + " to " + last + "; want 0 <= first <= last");
      workers = new Range(first, last);
      return this;
    }

    /** Pins the worker ID. It is still claimed in ZooKeeper, so a clash is an error. */
    public Builder workerId(int workerId) {
      Options.require(workerId >= 0, "the worker ID is " + workerId + "; want 0 or more");
      pinned = workerId;
      return this;
    }

    /** Refuses to create the cluster, so that a wrong address cannot start a second one. */
    public Builder noCreate(boolean noCreate) {
      this.noCreate = noCreate;
      return this;
    }

    /**
     * Creates the cluster even if another cluster, or a tree of Leaf or CosId, in the same ensemble
     * has some of its worker IDs. The two can then issue the same IDs.
     */
    public Builder allowOverlap(boolean allow) {
      allowOverlap = allow;
      return this;
    }

    /**
     * Sets where the journal is kept: {@code $XDG_STATE_HOME/sfnode} or else {@code
     * ~/.local/state/sfnode} unless set. Nodes and clusters may share a directory.
     */
    public Builder stateDir(Path directory) {
      // A path of another file system, such as a zip file, has no locks.
      Options.require(
          directory.getFileSystem().equals(FileSystems.getDefault()),
          "the state directory must be on the default file system");
      stateDir = directory.toAbsolutePath();
      return this;
    }

    /**
     * With false the node keeps no journal. It then cannot start while ZooKeeper is down, and
     * cannot tell at its start that ZooKeeper has lost data.
     */
    public Builder journal(boolean keep) {
      journal = keep;
      return this;
    }

    /**
     * Sets how far ahead a settled node reserves time: 1 s to 24 h, and 10 min unless set. It is
     * how long the node outlasts ZooKeeper, and how long its worker ID stays taken after a crash.
     */
    public Builder outageBudget(Duration budget) {
      outageBudget = Options.millis("outage budget", budget, SECOND, DAY);
      return this;
    }

    /** Sets how far ahead a new node reserves time: 30 s unless set, up to the outage budget. */
    public Builder minReservation(Duration least) {
      minReservation =
          Options.millis(
              "minimum reservation", least, Duration.ofMillis(Rules.DEFAULT_MIN_RESERVATION), DAY);
      return this;
    }

    /** Sets how far the clock may be from ZooKeeper's: 10 s unless set, and 0 for no check. */
    public Builder maxClockSkew(Duration skew) {
      maxSkew = Options.millis("largest clock skew", skew, Duration.ZERO, DAY);
      return this;
    }

    /** Sets how long a dead node stays listed, 10 s unless set. Uniqueness does not rest on it. */
    public Builder sessionTimeout(Duration timeout) {
      sessionTimeout =
          Options.millis("session timeout", timeout, Duration.ofMillis(100), Duration.ofHours(1));
      return this;
    }

    /**
     * Sets how long {@link #join} tries an ensemble that it cannot reach, 10 s unless set. The wait
     * for running nodes comes on top.
     */
    public Builder joinTimeout(Duration timeout) {
      joinTimeout = Options.millis("join timeout", timeout, Duration.ofMillis(1), DAY);
      return this;
    }

    /**
     * Gives credentials as {@code digest:user:password}. Only that user can then change a cluster
     * that the node creates. SASL and TLS need no call: they follow the JVM's ZooKeeper settings.
     */
    public Builder auth(String credentials) {
      Options.require(
          credentials.matches("(?s)digest:[^:]+:.*"),
          "ZooKeeper credentials must have the form digest:user:password");
      digest = credentials.substring("digest:".length());
      return this;
    }

    /**
     * Sets the ACL of the znodes that the node creates: {@code sasl:ids:cdrwa,world:anyone:r}.
     * Without it they get the cluster's ACL, which {@code sfnode cluster acl} sets.
     */
    public Builder acl(String acl) {
      Ensemble.parseAcl(acl);
      this.acl = acl;
      return this;
    }

    /**
     * Keeps counters in Leaf's table {@code leaf_alloc}, in MySQL, MariaDB or PostgreSQL, and not
     * in ZooKeeper, which becomes their witness. No fetch joins a caller's transaction.
     */
    public Builder counterStore(DataSource dataSource) {
      return counterStore(dataSource, "leaf_alloc");
    }

    /** Is {@link #counterStore(DataSource)} with another name for the table. */
    public Builder counterStore(DataSource dataSource, String table) {
      counterPool = Objects.requireNonNull(dataSource, "dataSource");
      counterTable = Transactions.checkTable(table);
      return this;
    }

    /**
     * Joins the cluster, and creates it if need be. If it sees no running node it first waits 4 s,
     * in case ZooKeeper has just lost its data. A node that restarts while its reservation lasts
     * goes on with it, even without ZooKeeper. An interrupt ends the wait.
     *
     * @return a node that is issuing
     * @throws SfnodeException if ZooKeeper is out of reach, or the node may not join
     * @throws IllegalArgumentException if the minimum reservation is above the outage budget
     */
    public SfnodeNode join() {
      return join(System::currentTimeMillis);
    }

    SfnodeNode join(LongSupplier wallClock) {
      SfnodeNode node = new SfnodeNode(new Options(this), new IdClock(wallClock));
      node.join(joinTimeout);
      return node;
    }
  }
}
