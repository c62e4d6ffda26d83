package io.github.sfnode.sfnode.spring;

import java.time.Duration;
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
