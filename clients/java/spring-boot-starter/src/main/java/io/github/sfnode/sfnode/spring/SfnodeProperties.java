package io.github.sfnode.sfnode.spring;

import java.time.Duration;
import java.time.ZoneId;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.springframework.boot.context.properties.ConfigurationProperties;

/** The sfnode.* properties. A name that is not among them stops the application from starting. */
@ConfigurationProperties(prefix = "sfnode", ignoreUnknownFields = false)
public final class SfnodeProperties {
  /**
   * ZooKeeper servers, with an optional chroot, such as zk1:2181,zk2:2181/ids. The application then
   * runs a node. Set this or sfnode.urls.
   */
  private List<String> zookeeper = new ArrayList<>();

  /** URLs of one cluster's daemons, such as http://ids-1:8080. Set this or sfnode.zookeeper. */
  private List<String> urls = new ArrayList<>();

  private final Node node = new Node();

  private final Client client = new Client();

  private final Json json = new Json();

  /** Counters and numbers, by name. A node creates a declared counter on first use. */
  private final Map<String, Counter> counters = new LinkedHashMap<>();

  /** Where a node keeps its counters. */
  private CounterStore counterStore = CounterStore.ZOOKEEPER;

  public List<String> getZookeeper() {
    return zookeeper;
  }

  public void setZookeeper(List<String> zookeeper) {
    this.zookeeper = zookeeper;
  }

  public List<String> getUrls() {
    return urls;
  }

  public void setUrls(List<String> urls) {
    this.urls = urls;
  }

  public Node getNode() {
    return node;
  }

  public Client getClient() {
    return client;
  }

  public Json getJson() {
    return json;
  }

  public Map<String, Counter> getCounters() {
    return counters;
  }

  public CounterStore getCounterStore() {
    return counterStore;
  }

  public void setCounterStore(CounterStore counterStore) {
    this.counterStore = counterStore;
  }

  /** A place for a node's counters. */
  public enum CounterStore {
    /** The ensemble of the cluster. */
    ZOOKEEPER,
    /** Leaf's table in the application's DataSource, with ZooKeeper as the witness. */
    JDBC
  }

  /** What start-up does until the node has joined. */
  public enum Startup {
    /** It waits, and fails after the join timeout. */
    WAIT,
    /** It goes on. The application is not ready, and the node keeps trying. */
    BACKGROUND
  }

  /** A counter, or a number if it has a format. */
  public static final class Counter {
    /** First ID of the counter, if the node has to create it. */
    private long start = 1;

    /** Least number of IDs that a node takes at once, if it has to create the counter. */
    private int step = 1000;

    /** Whether each ID comes straight from the store, so that IDs increase across instances. */
    private boolean strict;

    /** Format of a number, such as ORD{yyyyMMdd}-{n:6}. */
    private String format;

    /** Time zone of the date in the format, such as Asia/Shanghai. */
    private ZoneId zone;

    public long getStart() {
      return start;
    }

    public void setStart(long start) {
      this.start = start;
    }

    public int getStep() {
      return step;
    }

    public void setStep(int step) {
      this.step = step;
    }

    public boolean isStrict() {
      return strict;
    }

    public void setStrict(boolean strict) {
      this.strict = strict;
    }

    public String getFormat() {
      return format;
    }

    public void setFormat(String format) {
      this.format = format;
    }

    public ZoneId getZone() {
      return zone;
    }

    public void setZone(ZoneId zone) {
      this.zone = zone;
    }
  }

  /** How Jackson writes IDs. JavaScript rounds large numbers. */
  public static final class Json {
    /** Whether a field with SfnodeId is written as a string. */
    private boolean idsAsStrings = true;

    /** Whether every long is written as a string, such as foreign keys and return values. */
    private boolean longsAsStrings;

    public boolean isIdsAsStrings() {
      return idsAsStrings;
    }

    public void setIdsAsStrings(boolean idsAsStrings) {
      this.idsAsStrings = idsAsStrings;
    }

    public boolean isLongsAsStrings() {
      return longsAsStrings;
    }

    public void setLongsAsStrings(boolean longsAsStrings) {
      this.longsAsStrings = longsAsStrings;
    }
  }

  /** Settings that go with sfnode.zookeeper. */
  public static final class Node {
    /** Name of the cluster, within which IDs are unique. */
    private String cluster = "default";

    /** Name of this node, which it should keep across restarts. The host name by default. */
    private String name;

    /**
     * Bit layout: a preset such as twitter, or settings. By default the cluster's, or twitter for a
     * new cluster.
     */
    private String layout;

    /**
     * Worker IDs of the cluster, such as 512-1023. By default the cluster's, or all for a new
     * cluster.
     */
    private String workers;

    /** Worker ID to pin. By default the cluster assigns one. */
    private Integer workerId;

    /**
     * Whether to refuse to create the cluster, so that a wrong address cannot start a second one.
     */
    private boolean noCreate;

    /** How long a settled node keeps issuing without ZooKeeper. 10 minutes by default. */
    private Duration outageBudget;

    /** How long a new node keeps issuing without ZooKeeper. 30 seconds by default. */
    private Duration minReservation;

    /** How far the clock may be from ZooKeeper's; 0 turns the check off. 10 seconds by default. */
    private Duration maxClockSkew;

    /** How long a dead node stays listed. 10 seconds by default. */
    private Duration sessionTimeout;

    /** How long start-up tries to reach ZooKeeper. 10 seconds by default. */
    private Duration joinTimeout;

    /** ZooKeeper credentials, as digest:user:password. */
    private String auth;

    /** ACL of the znodes that the node creates, such as sasl:ids:cdrwa,world:anyone:r. */
    private String acl;

    /** Whether start-up waits for the node to join, or goes on while it joins in the background. */
    private Startup startup = Startup.WAIT;

    /** Directory of the journal. $XDG_STATE_HOME/sfnode by default, or ~/.local/state/sfnode. */
    private String stateDir;

    /** Whether to keep a journal, with which the node can restart while ZooKeeper is down. */
    private boolean journal = true;

    /** Whether to create the cluster although a neighbour has the same worker IDs. */
    private boolean allowOverlap;

    public String getCluster() {
      return cluster;
    }

    public void setCluster(String cluster) {
      this.cluster = cluster;
    }

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }

    public String getLayout() {
      return layout;
    }

    public void setLayout(String layout) {
      this.layout = layout;
    }

    public String getWorkers() {
      return workers;
    }

    public void setWorkers(String workers) {
      this.workers = workers;
    }

    public Integer getWorkerId() {
      return workerId;
    }

    public void setWorkerId(Integer workerId) {
      this.workerId = workerId;
    }

    public boolean isNoCreate() {
      return noCreate;
    }

    public void setNoCreate(boolean noCreate) {
      this.noCreate = noCreate;
    }

    public Duration getOutageBudget() {
      return outageBudget;
    }

    public void setOutageBudget(Duration outageBudget) {
      this.outageBudget = outageBudget;
    }

    public Duration getMinReservation() {
      return minReservation;
    }

    public void setMinReservation(Duration minReservation) {
      this.minReservation = minReservation;
    }

    public Duration getMaxClockSkew() {
      return maxClockSkew;
    }

    public void setMaxClockSkew(Duration maxClockSkew) {
      this.maxClockSkew = maxClockSkew;
    }

    public Duration getSessionTimeout() {
      return sessionTimeout;
    }

    public void setSessionTimeout(Duration sessionTimeout) {
      this.sessionTimeout = sessionTimeout;
    }

    public Duration getJoinTimeout() {
      return joinTimeout;
    }

    public void setJoinTimeout(Duration joinTimeout) {
      this.joinTimeout = joinTimeout;
    }

    public String getAuth() {
      return auth;
    }

    public void setAuth(String auth) {
      this.auth = auth;
    }

    public String getAcl() {
      return acl;
    }

    public void setAcl(String acl) {
      this.acl = acl;
    }

    public Startup getStartup() {
      return startup;
    }

    public void setStartup(Startup startup) {
      this.startup = startup;
    }

    public String getStateDir() {
      return stateDir;
    }

    public void setStateDir(String stateDir) {
      this.stateDir = stateDir;
    }

    public boolean isJournal() {
      return journal;
    }

    public void setJournal(boolean journal) {
      this.journal = journal;
    }

    public boolean isAllowOverlap() {
      return allowOverlap;
    }

    public void setAllowOverlap(boolean allowOverlap) {
      this.allowOverlap = allowOverlap;
    }
  }

  /** Settings that go with sfnode.urls. */
  public static final class Client {
    /** Name of this application in the daemons' metrics and audit log. */
    private String name;

    /** Bearer token, for daemons that are run with --token. */
    private String token;

    /** Path of a file whose first token is sent, in place of token. Its changes are followed. */
    private String tokenFile;

    /** Longest time that a call may take, retries included. */
    private Duration timeout = Duration.ofSeconds(5);

    /** How long a daemon may take before the next is asked too. */
    private Duration failoverAfter = Duration.ofMillis(500);

    /** How long an ID may wait in the buffer. */
    private Duration maxAge = Duration.ofSeconds(1);

    /** Number of IDs to hold ready for an outage of the daemons, by the segment counter's name. */
    private final Map<String, Integer> segmentReserve = new LinkedHashMap<>();

    public String getName() {
      return name;
    }

    public void setName(String name) {
      this.name = name;
    }

    public String getToken() {
      return token;
    }

    public void setToken(String token) {
      this.token = token;
    }

    public String getTokenFile() {
      return tokenFile;
    }

    public void setTokenFile(String tokenFile) {
      this.tokenFile = tokenFile;
    }

    public Duration getTimeout() {
      return timeout;
    }

    public void setTimeout(Duration timeout) {
      this.timeout = timeout;
    }

    public Duration getFailoverAfter() {
      return failoverAfter;
    }

    public void setFailoverAfter(Duration failoverAfter) {
      this.failoverAfter = failoverAfter;
    }

    public Duration getMaxAge() {
      return maxAge;
    }

    public void setMaxAge(Duration maxAge) {
      this.maxAge = maxAge;
    }

    public Map<String, Integer> getSegmentReserve() {
      return segmentReserve;
    }
  }
}
