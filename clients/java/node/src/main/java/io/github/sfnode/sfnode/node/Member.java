package io.github.sfnode.sfnode.node;

import java.security.SecureRandom;
import java.util.LinkedHashSet;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.CreateMode;

/** The node's ephemeral znode among the cluster's members. Uniqueness never rests on it. */
final class Member {
  /** A member is TOKEN-SEQUENCE or TOKEN-wWORKER. */
  private static final Pattern NAME = Pattern.compile("[^-]*-(w?)(\\d{1,10})");

  private static final String TOKEN_ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567";
  private static final int TOKEN_LENGTH = 16; // 80 random bits
  private static final int MAX_SKIP_BYTES = 30 << 10;
  private static final SecureRandom RANDOM = new SecureRandom();

  final String name;
  final String address;
  private final Store store;
  private final String directory;

  /** It is in the znode's name, so that one whose create lost its reply can be found. */
  private String token;

  /** The znode as last created, or null. */
  private String path;

  /** Set once the token has had a lease. */
  private boolean tokenUsed;

  /** Set while ZooKeeper may list the member. */
  private boolean listed;

  /** The worker ID that the znode stands for. A sequence number gives one only within a range. */
  private int worker;

  private Range within;

  Member(Store store, String clusterPath, String name, String address) {
    this.store = store;
    this.directory = clusterPath + "/members";
    this.name = name;
    this.address = address;
    renewToken();
  }

  String token() {
    return token;
  }

  /**
   * Keeps a token until it has had a lease, so that a claim whose reply was lost is found again.
   */
  void prepareClaim() {
    within = null;
    unlist();
    if (tokenUsed) {
      renewToken();
      tokenUsed = false;
    }
    listed = true;
  }

  void claimed(int claimedWorker, Range workers) {
    tokenUsed = true;
    worker = claimedWorker;
    within = workers;
  }

  /** Goes on under the token of the last holder, whose znode may still be listed. */
  void inherit(String lastToken) {
    token = lastToken;
    tokenUsed = true;
    listed = true;
  }

  boolean standsWithin(Range workers) {
    return workers.equals(within);
  }

  void unlist() {
    if (listed) {
      leave();
      listed = false;
    }
  }

  private void renewToken() {
    StringBuilder text = new StringBuilder();
    RANDOM
        .ints(TOKEN_LENGTH, 0, TOKEN_ALPHABET.length())
        .forEach(i -> text.append(TOKEN_ALPHABET.charAt(i)));
    token = text.toString();
  }

  /** Is random, since the token is. */
  long draw() {
    return Integer.toUnsignedLong(token.hashCode());
  }

  /** Returns the sequence number of a new znode, or -1 once the numbers have run out. */
  long enroll() {
    create("", CreateMode.EPHEMERAL_SEQUENTIAL);
    long number = Long.parseLong(path.substring(prefix().length()));
    return unique(number) ? number : -1;
  }

  /** At its ceiling, ZooKeeper's counter repeats 2147483647 and negative numbers. */
  private static boolean unique(long number) {
    return number >= 0 && number < Integer.MAX_VALUE;
  }

  /** Moves the members' sequence on. */
  void skip(int count) {
    int perRequest = Math.max(1, MAX_SKIP_BYTES / (2 * prefix().length() + 100));
    for (int left = count; left > 0; left -= perRequest) {
      store.churn(prefix(), Math.min(left, perRequest));
    }
  }

  /** Keeps a znode of the present session, and otherwise creates one at the worker ID. */
  void hold(int heldWorker, Range workers) {
    listed = true;
    if (path == null
        || heldWorker != worker
        || !workers.equals(within)
        || !store.ownsEphemeral(path)) {
      leave();
      worker = heldWorker;
      within = workers;
      create("w" + worker, CreateMode.EPHEMERAL);
    }
  }

  /** Deletes the token's znodes, those of earlier sessions too. */
  void leave() {
    path = null;
    for (String child : store.children(directory)) {
      if (child.startsWith(token + "-")) {
        store.delete(directory + "/" + child, Store.ANY_VERSION);
      }
    }
  }

  /** Returns the worker IDs of the live members. */
  Set<Integer> liveWorkers(Range workers, boolean withOwn) {
    Set<Integer> live = new LinkedHashSet<>();
    for (String child : store.children(directory)) {
      Matcher member = NAME.matcher(child);
      long number = member.matches() ? Long.parseLong(member.group(2)) : -1;
      if (unique(number) && (withOwn || !child.startsWith(token + "-"))) {
        live.add(member.group(1).isEmpty() ? workers.at(number) : (int) number);
      }
    }
    return live;
  }

  private void create(String suffix, CreateMode mode) {
    Json data = new Json().put("name", name).putIfSet("address", address);
    path = store.createEphemeral(prefix() + suffix, data, mode);
  }

  private String prefix() {
    return directory + "/" + token + "-";
  }
}
