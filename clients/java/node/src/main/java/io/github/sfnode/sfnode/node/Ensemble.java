package io.github.sfnode.sfnode.node;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.zookeeper.common.PathUtils;
import org.apache.zookeeper.data.ACL;
import org.apache.zookeeper.data.Id;

/** How to reach ZooKeeper. Bad text is an IllegalArgumentException that quotes no password. */
final class Ensemble {
  private static final Pattern SERVER =
      Pattern.compile(
          "(?!\\d+(?::|$))([\\w.-]+|\\[[\\p{XDigit}:.]+(?:%[\\w.-]+)?\\])(?::(\\d{1,5}))?");
  private static final Pattern ACL_ENTRY = Pattern.compile("(\\w+):(.*):([rwcda]+)");

  /** In the order of their bits. */
  private static final String PERMISSIONS = "rwcda";

  /** Each is host:port. */
  final Set<String> servers = new LinkedHashSet<>();

  /** The node puts it before each path itself, so that it can create it. */
  final String chroot;

  final int sessionTimeout;

  /** Is user:password, or null. */
  final String digest;

  /** Reads a connection string as people write it, with or without spaces, ports and a chroot. */
  Ensemble(String addresses, int sessionTimeout, String digest) {
    this.sessionTimeout = sessionTimeout;
    this.digest = digest;
    Options.require(
        !addresses.contains("@"), "a ZooKeeper address holds an @; give credentials separately");
    Options.require(!addresses.contains("://"), "a ZooKeeper address has a scheme; want host:port");
    String found = "";
    for (String item : addresses.split("[\\s\\p{Z},;\"'\\ufeff]+")) {
      int slash = (item + "/").indexOf('/');
      if (slash > 0) {
        servers.add(parseServer(item.substring(0, slash)));
      }
      String path = item.substring(slash).replaceFirst("/$", "");
      if (!path.isEmpty()) {
        PathUtils.validatePath(path);
        Options.require(!path.equals("/"), "the chroot has an empty segment");
        Options.require(
            found.isEmpty() || found.equals(path),
            "the ZooKeeper addresses name two chroots, " + found + " and " + path);
        found = path;
      }
    }
    chroot = found;
    Options.require(
        !servers.isEmpty(), "no ZooKeeper address given; want host:port,host:port[/chroot]");
  }

  /** Names the ensemble in a journal, as Go does. */
  String address() {
    Set<String> sorted = new TreeSet<>();
    servers.forEach(server -> sorted.add(server.toLowerCase(Locale.ROOT)));
    return String.join(",", sorted) + chroot;
  }

  private static String parseServer(String text) {
    Matcher server = SERVER.matcher(text);
    int port =
        !server.matches() ? 0 : server.group(2) == null ? 2181 : Integer.parseInt(server.group(2));
    // What follows a colon may be a password in the wrong place.
    Options.require(
        port >= 1 && port <= 65535,
        "ZooKeeper address "
            + Json.quote(text.replaceFirst(":.+", ":..."))
            + ": want host, host:port or [IPv6]:port, with a port from 1 to 65535");
    return server.group(1) + ":" + port;
  }

  /** Reads an ACL as zkCli's setAcl does. */
  static List<ACL> parseAcl(String text) {
    List<ACL> acl = new ArrayList<>();
    // An X.509 name has commas of its own.
    for (String item : text.trim().split("(?<=:[rwcda]{1,5})\\s*,\\s*", -1)) {
      Matcher entry = ACL_ENTRY.matcher(item);
      Options.require(
          entry.matches(),
          "the ACL must be a list of scheme:id:permissions, such as sasl:ids:cdrwa,world:anyone:r");
      int permissions =
          entry.group(3).chars().map(c -> 1 << PERMISSIONS.indexOf(c)).reduce(0, (a, b) -> a | b);
      acl.add(new ACL(permissions, new Id(entry.group(1), entry.group(2))));
    }
    return acl;
  }
}
