package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import java.nio.ByteBuffer;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.Set;
import java.util.function.Supplier;
import org.apache.zookeeper.data.Stat;

/**
 * One search for the clusters, and the trees of Meituan Leaf and of CosId, that use a cluster's
 * worker IDs. It follows the Go package internal/neighbours. A new cluster is often the result of a
 * mistyped chroot or name.
 */
final class Neighbours {
  // The search is a guest in an ensemble that may be large.
  static final long MAX_TIME = 3000;
  private static final int MAX_CHROOT_DEPTH = 3;
  private static final int MAX_REQUESTS = 1000;

  /** The most parts of a leaf.name such as team/orders, and the most such names. */
  private static final int MAX_LEAF_DEPTH = 4;

  private static final int MAX_NESTED_NAMES = 256;
  private static final int LEAF_LAST_WORKER = 1023;
  private static final int MAX_NAMED = 8;

  /** The znodes that have many children, and no chroot among them. */
  private static final List<String> CROWDED =
      Arrays.asList(
          "members",
          "workers",
          "nodes",
          "segments",
          "sequences",
          "forever",
          "__itc_idx",
          "__revert");

  /** Why the search is incomplete, or null. */
  SfnodeException failure;

  private final Store store;
  private final String chroot;
  private final String path;
  private final Range workers;
  private final Set<String> overlaps = new LinkedHashSet<>();
  private int requests;

  Neighbours(Store store, String chroot, String path, Range workers) {
    this.store = store;
    this.chroot = chroot;
    this.path = path;
    this.workers = workers;
  }

  /**
   * Looks in the chroot, and then in all chroots up to three levels deep. Returns null for none.
   */
  String all() {
    Queue<String> queue = new ArrayDeque<>(roots());
    while (!queue.isEmpty() && failure == null) {
      String directory = queue.remove();
      for (String name : list(directory, new Stat())) {
        String child = directory + "/" + name;
        if (name.equals("sfnode")) {
          list(child, new Stat()).forEach(cluster -> visitCluster(child + "/" + cluster));
        } else if (name.equals("snowflake")) {
          visitLeaves(child);
        } else if (name.equals("cosid")) {
          visitCosId(child);
        }
        if (!child.equals(chroot)
            && count('/', child) <= MAX_CHROOT_DEPTH
            && !CROWDED.contains(name)) {
          queue.add(child);
        }
      }
    }
    return found();
  }

  /** Is the part of {@link #all} that is cheap enough for every join. */
  String leafTrees() {
    roots().forEach(root -> visitLeaves(root + "/snowflake"));
    return found();
  }

  private Set<String> roots() {
    return new LinkedHashSet<>(Arrays.asList(chroot, ""));
  }

  private String found() {
    List<String> named = new ArrayList<>(overlaps).subList(0, Math.min(overlaps.size(), MAX_NAMED));
    String more =
        overlaps.size() > MAX_NAMED ? " and " + (overlaps.size() - MAX_NAMED) + " more" : "";
    return named.isEmpty() ? null : Json.quote(String.join(", ", named)) + more;
  }

  /** Reads any format, and passes over what is no cluster's record. */
  private void visitCluster(String znode) {
    Store.Entry entry = ask(() -> store.get(znode), null);
    try {
      Json record = Json.parse(entry == null ? null : entry.data);
      List<Json> ranges = new ArrayList<>(Collections.singletonList(record.object("workers")));
      ranges.addAll(record.objects("leavingWorkers"));
      ranges.addAll(record.objects("addingWorkers"));
      ranges.forEach(range -> visit(znode, Range.of(range)));
    } catch (IllegalArgumentException expected) {
      // It hands out nothing.
    }
  }

  private void visitLeaves(String root) {
    List<String> names = list(root, new Stat());
    int limit = names.size() + MAX_NESTED_NAMES;
    for (int i = 0; i < names.size(); i++) {
      String name = names.get(i);
      List<String> children = list(root + "/" + name, new Stat());
      // A tree may be readable where its parent is not.
      if (children.remove("forever") || children.isEmpty()) {
        visitLeaf(root + "/" + name + "/forever");
      }
      for (String child : children) {
        if (count('/', name) + 1 < MAX_LEAF_DEPTH && names.size() < limit) {
          names.add(name + "/" + child);
        }
      }
    }
  }

  /** Leaf's worker IDs are the sequence numbers of this znode's children, deleted ones too. */
  private void visitLeaf(String znode) {
    Stat stat = new Stat();
    List<String> children = list(znode, stat);
    long last = (Integer.toUnsignedLong(stat.getCversion()) + stat.getNumChildren()) / 2 - 1;
    for (String child : children) {
      String number = child.substring(child.lastIndexOf('-') + 1);
      if (number.matches("\\d{1,10}") && Long.parseLong(number) <= LEAF_LAST_WORKER) {
        last = Math.max(last, Long.parseLong(number));
      }
    }
    visit(znode, new Range(0, Math.min(last, LEAF_LAST_WORKER)));
  }

  /** Each namespace counts the machine IDs that it has handed out, from 0. */
  private void visitCosId(String root) {
    List<String> names = list(root, new Stat());
    // CosId's counters lie beside the namespaces, as NAMESPACE.NAME, and may be many.
    names.sort(Comparator.comparingLong(name -> count('.', name)));
    for (String name : names) {
      byte[] count = ask(() -> store.get(root + "/" + name + "/__counter").data, null);
      if (count != null && count.length == Integer.BYTES) {
        long handedOut = Integer.toUnsignedLong(ByteBuffer.wrap(count).getInt());
        visit(root + "/" + name, new Range(0, handedOut - 1));
      }
    }
  }

  private void visit(String znode, Range other) {
    if (!znode.equals(path) && other.first <= workers.last && workers.first <= other.last) {
      overlaps.add(znode + " (" + other + ")");
    }
  }

  private static long count(char wanted, String text) {
    return text.chars().filter(c -> c == wanted).count();
  }

  private List<String> list(String directory, Stat stat) {
    List<String> names =
        ask(() -> store.children(directory.isEmpty() ? "/" : directory, stat), new ArrayList<>());
    Collections.sort(names);
    return names;
  }

  /** Passes over a znode that it may not read, and asks nothing more after a failure. */
  private <T> T ask(Supplier<T> request, T unreadable) {
    if (failure == null && ++requests > MAX_REQUESTS) {
      failure = Errors.REFUSED.of("stopped after " + MAX_REQUESTS + " znodes");
    }
    try {
      return failure == null ? request.get() : unreadable;
    } catch (SfnodeException e) {
      failure = Errors.UNAVAILABLE.matches(e) ? e : null;
      return unreadable;
    }
  }
}
