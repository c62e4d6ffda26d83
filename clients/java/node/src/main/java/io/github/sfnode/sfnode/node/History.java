package io.github.sfnode.sfnode.node;

import java.util.ArrayList;
import java.util.List;

/**
 * The earlier owners that a worker record lists for {@code sfnode whois}, as in the Go package
 * lease. Uniqueness never rests on the list.
 */
final class History {
  /** Every heartbeat writes the history again, so it is short. */
  private static final int MAX_EARLIER_OWNERS = 10;

  private static final int MAX_BYTES_WITH_HISTORY = 2048;

  private History() {}

  /** A damaged history counts as none, since it must not bar a claim. */
  static List<Json> read(Json record) {
    List<Json> owners = new ArrayList<>();
    try {
      for (Json owner : record.objects("earlier")) {
        add(
            owners,
            owner.string("name"),
            owner.string("address"),
            new Span(owner.number("from", 0), owner.number("until", 0)));
      }
    } catch (IllegalArgumentException damaged) {
      owners.clear();
    }
    return owners;
  }

  /** Gives a claim the history of the record that it replaces. */
  static void inherit(WorkerRecord claim, WorkerRecord stored) {
    List<Json> owners = new ArrayList<>();
    if (!stored.token.equals(claim.token)) { // or else it is an earlier try of the same claim
      add(owners, stored.name, stored.address, stored.span());
    }
    owners.addAll(stored.earlier);
    int kept = Math.min(owners.size(), MAX_EARLIER_OWNERS);
    do {
      claim.earlier = new ArrayList<>(owners.subList(0, kept));
    } while (kept-- > 0 && claim.toJson().bytes().length > MAX_BYTES_WITH_HISTORY);
  }

  /** Leaves out an owner that used no time. */
  private static void add(List<Json> owners, String name, String address, Span span) {
    if (!name.isEmpty() && 0 < span.from && span.from < span.until) {
      owners.add(
          new Json()
              .put("name", name)
              .putIfSet("address", address)
              .put("from", span.from)
              .put("until", span.until));
    }
  }
}
