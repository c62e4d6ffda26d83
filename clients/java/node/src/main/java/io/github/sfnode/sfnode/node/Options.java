package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.sfnode.sfnode.Layout;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.Path;
import java.time.Duration;
import javax.sql.DataSource;

/** What a builder has collected, checked against each other. The builder may change afterwards. */
final class Options {
  final Ensemble ensemble;
  final Acls acl;
  final Seal seal;
  final Rules rules = new Rules();
  final String cluster;
  final String name;
  final String address;
  final boolean allowOverlap;

  /** Null if no journal is kept. */
  final Path stateDir;

  // Each of these three may be null.
  final Layout layout;
  final Range workers;
  final Integer pinned;

  /** Is null if the counters are in ZooKeeper. */
  final DataSource counterPool;

  final String counterTable;

  Options(SfnodeNode.Builder given) {
    ensemble = new Ensemble(given.zookeeper, (int) given.sessionTimeout, given.digest);
    cluster = given.cluster;
    name = given.name == null ? hostName() : given.name;
    acl = new Acls(given.acl, ensemble, cluster, name);
    seal = new Seal(acl, Cluster.path(ensemble.chroot, cluster));
    address = given.address;
    allowOverlap = given.allowOverlap;
    stateDir =
        !given.journal
            ? null
            : given.stateDir == null ? Journal.defaultDirectory() : given.stateDir;
    layout = given.layout;
    workers = given.workers;
    pinned = given.pinned;
    counterPool = given.counterPool;
    counterTable = given.counterTable;
    rules.minReservation = given.minReservation;
    rules.outageBudget = given.outageBudget;
    rules.maxSkew = given.maxSkew;
    rules.noCreate = given.noCreate;
    // The default is simply cut to a shorter budget.
    require(
        rules.minReservation == Rules.DEFAULT_MIN_RESERVATION
            || rules.minReservation <= rules.outageBudget,
        "the minimum reservation is "
            + rules.minReservation
            + " ms; want at most the outage budget, which is "
            + rules.outageBudget
            + " ms");
  }

  Settings newCluster() {
    Layout chosen = layout == null ? Layout.parse("twitter") : layout;
    try {
      return Settings.of(chosen, workers == null ? Range.allOf(chosen) : workers);
    } catch (IllegalArgumentException e) {
      throw Errors.REFUSED.of(e.getMessage(), e);
    }
  }

  private static String hostName() {
    try {
      return InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException e) {
      // Containers often have a host name that does not resolve.
      String name = System.getenv("HOSTNAME");
      if (name == null || name.isEmpty()) {
        throw Errors.REFUSED.of("the host name is unknown, so give the node a name", e);
      }
      return name;
    }
  }

  static String checkName(String what, String name) {
    int bytes = name.getBytes(UTF_8).length;
    require(bytes >= 1 && bytes <= 255, "the " + what + " has " + bytes + " bytes; want 1 to 255");
    require(UTF_8.newEncoder().canEncode(name), "the " + what + " is not valid Unicode");
    return name;
  }

  /** Rounds up, since a skew of 0 would turn its check off. */
  static long millis(String what, Duration value, Duration least, Duration most) {
    require(
        value.compareTo(least) >= 0 && value.compareTo(most) <= 0,
        "the " + what + " is " + value + "; want " + least + " to " + most);
    return value.plusNanos(IdClock.NANOS_PER_MILLI - 1).toMillis();
  }

  static void require(boolean holds, String problem) {
    if (!holds) {
      throw new IllegalArgumentException(problem);
    }
  }
}
