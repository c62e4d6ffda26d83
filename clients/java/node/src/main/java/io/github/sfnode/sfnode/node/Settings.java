package io.github.sfnode.sfnode.node;

import static java.util.stream.Collectors.toList;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.node.Observation.Outcome;
import java.util.List;

/** The cluster's record. A node writes back the fields that only the commands use as they are. */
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

  private final String text;

  private Settings(Json json) {
    layout = Layout.parse(json.string("layout"));
    workers = Range.of(json.object("workers"));
    notBefore = json.number("notBefore", 0);
    resizedAt = json.number("resizedAt", 0);
    former = json.objects("formerWorkers").stream().map(Range::of).collect(toList());
    text = json.toString();
    checkIssues(layout);
    Range all = Range.allOf(layout);
    Options.require(
        workers.first <= workers.last && all.contains(workers.first) && all.contains(workers.last),
        String.format(
            "worker range %s does not lie within %s, the worker IDs of layout %s",
            workers, all, layout));
  }

  static Settings of(Layout layout, Range workers) {
    return of(
        new Json()
            .put("format", FORMAT)
            .put("layout", layout.toString())
            .put("workers", workers.toJson())
            .put("notBefore", 0));
  }

  /** Checks the format first, since a newer one may give the other fields new meanings. */
  static Settings of(Json json) {
    long format = json.number("format", 0);
    Options.require(
        format <= FORMAT,
        String.format(
            "it has format %s, and this release reads up to %s; upgrade sfnode", format, FORMAT));
    Options.require(format >= 1, "it has no \"format\"");
    return new Settings(json);
  }

  static void checkIssues(Layout layout) {
    Options.require(!layout.onlyDecodes(), "layout " + layout + " only decodes, and cannot issue");
  }

  Json toJson() {
    return Json.parse(text);
  }

  /** Never shortens the fence. */
  Settings fencedUntil(long time) {
    return of(toJson().put("notBefore", Math.max(time, notBefore)));
  }

  /** Holds the stored record to this one, which the node knows. */
  Outcome judge(Settings stored) {
    return differenceFrom(stored.layout, null) != null
        ? Outcome.DIFFERENT
        : Records.follow(stored.workers, stored.resizedAt, workers, resizedAt);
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
