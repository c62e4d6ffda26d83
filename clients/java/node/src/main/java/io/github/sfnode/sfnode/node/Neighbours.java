package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Queue;
import java.util.function.Supplier;
import org.apache.zookeeper.data.Stat;

/**
 * Finds the clusters and trees of Meituan Leaf that use a cluster's worker IDs. A new cluster is
 * often the result of a mistyped chroot or name.
 */
final class Neighbours {
  // The search is a guest in an ensemble that may be large.
  static final long MAX_TIME = 2000;
  private static final int MAX_CHROOT_DEPTH = 3;
  private static final int MAX_REQUESTS = 1000;
  private static final int LEAF_LAST_WORKER = 1023;

  /** The znodes of sfnode and Leaf that have many children, and no chroot among them. */
  private static final List<String> CROWDED =
      Arrays.asList("members", "workers", "nodes", "segments", "sequences", "forever");

  private final Store store;
  private final String path;
  private final Settings settings;
  private final List<String> overlaps = new ArrayList<>();
  private int requests;

  Neighbours(Store store, String path, Settings settings) {
    this.store = store;
    this.path = path;
    this.settings = settings;
  }

  String warning(String chroot) {
    String incomplete = "";
    try {
      search(chroot);
    } catch (SfnodeException e) {
      incomplete = "; the search for others is incomplete: " + e.getMessage();
    }
    return "created a new cluster at "
        + path
        + " with worker IDs "
        + settings.workers
        + (overlaps.isEmpty()
            ? "; if you meant to join one that exists,"
            : ", which "
                + Json.quote(String.join(", ", overlaps))
                + " use too, so both can issue the same IDs;")
        + " check the address and the cluster name"
        + incomplete;
  }

  /** Returns null unless a tree of Leaf's, in the chroot or the root, has any of the worker IDs. */
  String leafWarning(String chroot) {
    try {
      new LinkedHashSet<>(Arrays.asList(chroot, ""))
          .forEach(root -> visitLeaves(root + "/snowflake"));
    } catch (SfnodeException e) {
      // This only warns, so it must not fail a join.
    }
    return overlaps.isEmpty()
        ? null
        : "Leaf has handed out worker IDs of this cluster, so both can issue the same IDs: "
            + Json.quote(String.join(", ", overlaps))
            + "; move to a range above Leaf's or, if Leaf is gone for good, delete its tree";
  }

  private void visitLeaves(String directory) {
    list(directory, new Stat()).forEach(tree -> visitLeaf(directory + "/" + tree + "/forever"));
  }

  private void search(String chroot) {
    Queue<String> queue = new ArrayDeque<>(new LinkedHashSet<>(Arrays.asList(chroot, "")));
    while (!queue.isEmpty()) {
      String directory = queue.remove();
      for (String name : list(directory, new Stat())) {
        String child = directory + "/" + name;
        if (name.equals("sfnode")) {
          list(child, new Stat()).forEach(cluster -> visitCluster(child + "/" + cluster));
        } else if (name.equals("snowflake")) {
          visitLeaves(child);
        }
        long depth = child.chars().filter(c -> c == '/').count();
        if (!child.equals(chroot) && depth <= MAX_CHROOT_DEPTH && !CROWDED.contains(name)) {
          queue.add(child);
        }
      }
    }
  }

  private void visitCluster(String znode) {
    visit(
        znode,
        ask(() -> store.get(znode).decode(json -> Range.of(json.object("workers")), null), null));
  }

  /** Leaf's worker IDs are the sequence numbers of this znode's children, deleted ones too. */
  private void visitLeaf(String znode) {
    Stat stat = new Stat();
    list(znode, stat);
    long everCreated = (Integer.toUnsignedLong(stat.getCversion()) + stat.getNumChildren()) / 2;
    visit(znode, new Range(0, Math.min(everCreated - 1, LEAF_LAST_WORKER)));
  }

  private void visit(String znode, Range other) {
    if (other != null
        && !znode.equals(path)
        && other.first <= settings.workers.last
        && settings.workers.first <= other.last) {
      overlaps.add(znode + " (" + other + ")");
    }
  }

  private List<String> list(String directory, Stat stat) {
    List<String> names =
        ask(() -> store.children(directory.isEmpty() ? "/" : directory, stat), new ArrayList<>());
    Collections.sort(names);
    return names;
  }

  /** Passes over a znode that it may not or cannot read. */
  private <T> T ask(Supplier<T> request, T unreadable) {
    if (++requests > MAX_REQUESTS) {
      throw Errors.UNAVAILABLE.of("stopped after " + MAX_REQUESTS + " znodes");
    }
    try {
      return request.get();
    } catch (SfnodeException e) {
      if (Errors.UNAVAILABLE.matches(e)) {
        throw e;
      }
      return unreadable;
    }
  }
}
