package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.zip.CRC32;

/**
 * What a store says of all its counters: Go's counter.Record. Each change returns a copy, so a
 * record that is shared never changes.
 */
final class StoreRecord {
  /** The tag of a change to any number of counters. */
  static final String EVERYTHING = "****";

  private static final int TAG_LENGTH = 4;
  private static final int KEPT_CHANGES = 12;
  private static final long CHANGES_WRAP = 1_000_000;

  /** When the store was last found to have lost writes. It only rises. */
  long lostAt;

  /** The witness lost writes too, so no node may repair a counter. */
  boolean blind;

  /** An operator has raised every counter since that loss. */
  boolean settled;

  /** The sum of such raises' margins. It outlasts the next loss, as erased names may come back. */
  long by;

  /** The counters of periods up to this day, as yyyyMMdd, are never used again. */
  long expired;

  private long changes;
  private String changed = "";

  static StoreRecord lostAt(long time) {
    StoreRecord record = new StoreRecord();
    record.lostAt = time;
    return record;
  }

  static StoreRecord of(Json json) {
    StoreRecord record = lostAt(json.number("lostAt", 0));
    record.blind = json.flag("blind");
    record.settled = json.flag("settled");
    record.by = json.number("by", 0);
    record.expired = json.number("expired", 0);
    record.changes = json.number("changes", 0);
    record.changed = json.string("changed");
    return record;
  }

  /** To a reader of notices, the record is a deleted counter. */
  String encode() {
    return new Notice(0, 0, 0, "", true, "")
        .toShape()
        .putIfSet("lostAt", lostAt)
        .putIfSet("blind", blind)
        .putIfSet("settled", settled)
        .putIfSet("by", by)
        .putIfSet("expired", expired)
        .putIfSet("changes", changes)
        .putIfSet("changed", changed)
        .toString();
  }

  StoreRecord copy() {
    StoreRecord copy = lostAt(lostAt);
    copy.blind = blind;
    copy.settled = settled;
    copy.by = by;
    copy.expired = expired;
    copy.changes = changes;
    copy.changed = changed;
    return copy;
  }

  /** A later record starts far lower, so that stamps cannot carry it past a remembered pulse. */
  static long firstPulse(long now) {
    return Math.max((1L << 43) - now, 1) << 16;
  }

  /** Tells whether a counter whose name was not used before since may have lost writes. */
  boolean doubts(Notice notice, long since) {
    return !settled && notice.after < lostAt && since <= lostAt;
  }

  /** Returns where a counter starts on its first use, or 0 if only an operator can tell. */
  long firstStart(long start, long since, boolean witnessed) {
    if (lostAt == 0 || since > lostAt) {
      return start;
    }
    return (settled || (witnessed && !blind)) && start + by >= start ? start + by : 0;
  }

  /** Returns the floor that a declared counter lacks because the raise of all missed it, or 0. */
  long margin(Notice notice, long start, long since) {
    long first = firstStart(start, since, false);
    boolean missed = notice.floor == 0 || notice.after < lostAt;
    return start > 0 && missed && !notice.halted() && first > Math.max(start, notice.floor)
        ? first
        : 0;
  }

  /** A loss that is recorded already changes nothing, unless this one is the first to be blind. */
  StoreRecord lose(long lostWrite, long now, boolean blindly) {
    if (lostAt >= lostWrite && (blind || settled || !blindly)) {
      return this;
    }
    StoreRecord record = copy();
    record.lostAt = Math.max(Math.max(now, lostWrite), lostAt + 1);
    record.blind = blindly || (blind && !settled);
    record.settled = false;
    return record;
  }

  StoreRecord expire(long day) {
    StoreRecord record = copy();
    record.expired = Math.max(expired, day);
    return record;
  }

  /** Stands for a counter's name in a record. Names that share one cost a needless look. */
  static String tag(String name) {
    byte[] bytes = name.getBytes(UTF_8);
    CRC32 sum = new CRC32();
    sum.update(bytes, 0, bytes.length);
    return String.format(Locale.ROOT, "%04x", sum.getValue() & 0xffff);
  }

  StoreRecord change(String tag) {
    StoreRecord record = copy();
    String tags = changed + tag;
    record.changes = (changes + 1) % CHANGES_WRAP;
    record.changed = tags.substring(Math.max(tags.length() - KEPT_CHANGES * TAG_LENGTH, 0));
    return record;
  }

  List<String> changedSince(StoreRecord known) {
    int count = (int) ((changes - known.changes + CHANGES_WRAP) % CHANGES_WRAP);
    int first = changed.length() - count * TAG_LENGTH;
    if (first < 0 || first > changed.length() || changed.indexOf(EVERYTHING, first) >= 0) {
      return Collections.singletonList(EVERYTHING);
    }
    List<String> tags = new ArrayList<>();
    for (; first < changed.length(); first += TAG_LENGTH) {
      tags.add(changed.substring(first, first + TAG_LENGTH));
    }
    return Collections.unmodifiableList(tags);
  }
}
