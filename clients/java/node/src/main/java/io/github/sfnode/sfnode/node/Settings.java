package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.Layout;

/** The cluster's record. */
final class Settings {
  private static final int FORMAT = 1;

  final Layout layout;
  final Range workers;

  /** No worker ID may be claimed before this time. */
  final long notBefore;

  Settings(Layout layout, Range workers, long notBefore) {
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
        json.number("notBefore", 0));
  }

  Json toJson() {
    return new Json()
        .put("format", FORMAT)
        .put("layout", layout.toString())
        .put("workers", workers.toJson())
        .put("notBefore", notBefore);
  }

  Settings fencedUntil(long time) {
    return new Settings(layout, workers, time);
  }

  /** Says how these differ from what is wanted, or returns null. A null wish takes any value. */
  String differenceFrom(Layout wantedLayout, Range wantedWorkers) {
    if (wantedLayout != null && !stamping(wantedLayout).equals(stamping(layout))) {
      return "has the layout " + layout + ", not " + wantedLayout;
    }
    if (wantedWorkers != null
        && (wantedWorkers.first != workers.first || wantedWorkers.last != workers.last)) {
      return "has the worker range " + workers + ", not " + wantedWorkers;
    }
    return null;
  }

  /** Datacenter bits are only a way of reading the worker ID. */
  private static String stamping(Layout layout) {
    return layout.toString().replaceFirst(",datacenter=\\d+", "");
  }
}
