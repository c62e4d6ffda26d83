package io.github.sfnode.sfnode.node;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** The witness's record of a counter in one store: Go's counter.Ledger. It is immutable. */
final class Ledger {
  private static final int FORMAT = 1;
  private static final int MAX_GAPS = 64;

  static final Ledger EMPTY = new Ledger(0, Collections.emptyList());

  /** What a node tells the witness. */
  static final class Testimony {
    /** The end of the node's last range. A ledger below it has lost writes. */
    final long granted;

    /** Every value below it counts as served. */
    final long seal;

    /** The counter has been at {@code to}. If from is not 0, the node claims [from, to). */
    final long from;

    final long to;

    Testimony(long granted, long seal, long from, long to) {
      this.granted = granted;
      this.seal = seal;
      this.from = from;
      this.to = to;
    }
  }

  /** All values below it may have been served, but for the gaps. */
  final long next;

  /** Ranges [from, to) that no node has claimed, in rising order. */
  private final List<long[]> gaps;

  private Ledger(long next, List<long[]> gaps) {
    this.next = next;
    this.gaps = gaps;
  }

  static Ledger of(Json json) {
    List<Json> stores = json.objects("stores");
    Options.require(
        json.number("format", 0) == FORMAT && !stores.isEmpty(),
        "it is damaged, or a newer release wrote it; upgrade sfnode, or delete it");
    return new Ledger(
        stores.stream().mapToLong(store -> store.number("next", 0)).max().orElse(0),
        stores.size() == 1 ? stores.get(0).pairs("gaps") : Collections.emptyList());
  }

  Json toJson() {
    Json served = new Json().put("next", next).putPairsIfSet("gaps", gaps);
    return new Json().put("format", FORMAT).putIfSet("stores", Collections.singletonList(served));
  }

  /** Returns null if any part of a claim may have been served before. */
  Ledger with(Testimony told) {
    long seal = Math.max(told.seal, next < told.granted ? told.granted : 0);
    long sealed = Math.max(next, seal);
    List<long[]> open = new ArrayList<>();
    gaps.forEach(gap -> addGap(open, Math.max(gap[0], seal), gap[1]));
    if (told.to > sealed) {
      int last = open.size() - 1;
      addGap(
          open, last >= 0 && open.get(last)[1] == sealed ? open.remove(last)[0] : sealed, told.to);
    }
    List<long[]> left = new ArrayList<>();
    boolean claimed = told.from <= 0;
    for (long[] gap : open) {
      if (!claimed && gap[0] <= told.from && told.to <= gap[1]) {
        claimed = true;
        addGap(left, gap[0], told.from);
        addGap(left, told.to, gap[1]);
      } else {
        left.add(gap);
      }
    }
    List<long[]> kept = left.subList(Math.max(left.size() - MAX_GAPS, 0), left.size());
    return claimed ? new Ledger(Math.max(sealed, told.to), kept) : null;
  }

  private static void addGap(List<long[]> gaps, long from, long to) {
    if (from < to) {
      gaps.add(new long[] {from, to});
    }
  }
}
