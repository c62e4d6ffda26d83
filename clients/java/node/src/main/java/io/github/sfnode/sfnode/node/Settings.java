package io.github.sfnode.sfnode.node;

import static java.util.stream.Collectors.toList;

import io.github.sfnode.sfnode.Layout;
import java.util.Collections;
import java.util.List;

/** The cluster's record. */
final class Settings {
  private static final int FORMAT = 1;

  final Layout layout;
  final Range workers;

  /** No worker ID may be claimed before this time. */
  final long notBefore;

  /** The time of the last resize, or 0. It tells the later of two ranges. */
  final long resizedAt;

  /** The last ranges before this one, which nodes may still be configured with. */
  private final List<Range> former;

  /** The worker IDs being given up. A node only keeps them, for the commands. */
  private final List<Json> leaving;

  Settings(Layout layout, Range workers, long notBefore) {
    this(layout, workers, notBefore, 0, Collections.emptyList(), Collections.emptyList());
  }

  private Settings(
      Layout layout,
      Range workers,
      long notBefore,
      long resizedAt,
      List<Range> former,
      List<Json> leaving) {
    checkIssues(layout);
    Range all = Range.allOf(layout);
    Options.require(
        workers.first <= workers.last && all.contains(workers.first) && all.contains(workers.last),
        "worker range "
            + workers
            + " does not lie within "
            + all
            + ", the worker IDs of layout "
            + layout);
    this.layout = layout;
    this.workers = workers;
    this.notBefore = notBefore;
    this.resizedAt = resizedAt;
    this.former = former;
    this.leaving = leaving;
  }

  static void checkIssues(Layout layout) {
    Options.require(!layout.onlyDecodes(), "layout " + layout + " only decodes, and cannot issue");
  }

  /** Checks the format first, since a newer one may give the other fields new meanings. */
  static Settings of(Json json) {
    long format = json.number("format", 0);
    Options.require(
        format <= FORMAT,
        "it has format "
            + format
            + ", and this release reads up to "
            + FORMAT
            + "; upgrade sfnode");
    Options.require(format >= 1, "it has no \"format\"");
    return new Settings(
        Layout.parse(json.string("layout")),
        Range.of(json.object("workers")),
        json.number("notBefore", 0),
        json.number("resizedAt", 0),
        json.objects("formerWorkers").stream().map(Range::of).collect(toList()),
        json.objects("leavingWorkers"));
  }

  Json toJson() {
    return new Json()
        .put("format", FORMAT)
        .put("layout", layout.toString())
        .put("workers", workers.toJson())
        .put("notBefore", notBefore)
        .putIfSet("resizedAt", resizedAt)
        .putIfSet("formerWorkers", former.stream().map(Range::toJson).collect(toList()))
        .putIfSet("leavingWorkers", leaving);
  }

  Settings fencedUntil(long time) {
    return new Settings(layout, workers, time, resizedAt, former, leaving);
  }

  /**
   * Whether the other is one of the cluster's earlier records. An unknown range with a fence and no
   * time may be a later one, rewritten by a command of the first release.
   */
  boolean supersedes(Settings other) {
    return resizedAt > other.resizedAt
        && !workers.equals(other.workers)
        && differenceFrom(other.layout, null) == null
        && (other.resizedAt != 0 || other.notBefore == 0 || former.contains(other.workers));
  }

  /** Says how the stored record differs in a way that no resize explains, or returns null. */
  String unexplainedIn(Settings stored) {
    boolean unexplained = stored.resizedAt <= resizedAt && !stored.workers.equals(workers);
    return unexplained
        ? "has the worker range " + stored.workers + ", not " + workers
        : stored.differenceFrom(layout, null);
  }

  /**
   * Returns the stored record, but never forgets a resize: an older command may have dropped it.
   */
  Settings followedBy(Settings stored) {
    return stored.resizedAt < resizedAt ? fencedUntil(stored.notBefore) : stored;
  }

  /** Says how these differ from what is wanted, or returns null. A null wish takes any value. */
  String differenceFrom(Layout wantedLayout, Range wantedWorkers) {
    if (wantedLayout != null && !stamping(wantedLayout).equals(stamping(layout))) {
      return "has the layout " + layout + ", not " + wantedLayout;
    }
    if (wantedWorkers != null
        && !wantedWorkers.equals(workers)
        && !former.contains(wantedWorkers)) {
      return "has the worker range " + workers + ", not " + wantedWorkers;
    }
    return null;
  }

  /** Datacenter bits are only a way of reading the worker ID. */
  private static String stamping(Layout layout) {
    return layout.toString().replaceFirst(",datacenter=\\d+", "");
  }
}
