package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.sfnode.sfnode.SfnodeException;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;

/** Reads and writes one cluster's records, under /sfnode/CLUSTER. {@link Protocol} decides when. */
final class Cluster {
  /** Generous, because many nodes may share one name record. */
  private static final int MAX_CONFLICTS = 32;

  private static final long NAME_LIFETIME = TimeUnit.DAYS.toMillis(7);

  /** What a node leaves for its next start. */
  static final class NameRecord {
    static final NameRecord NONE = new NameRecord(0, 0);

    final long timestamp;
    final int worker;

    NameRecord(long timestamp, int worker) {
      this.timestamp = timestamp;
      this.worker = worker;
    }

    /** Refuses a record with no time, which would otherwise let any clock pass. */
    static NameRecord of(Json json) {
      Options.require(json.number("timestamp", 0) > 0, "it has no valid \"timestamp\"");
      return new NameRecord(json.number("timestamp", 0), (int) json.number("worker", 0));
    }
  }

  final String path;
  private final Store store;

  Cluster(Store store, String chroot, String name) {
    this.store = store;
    path = path(chroot, name);
  }

  static String path(String chroot, String name) {
    return chroot + "/sfnode/" + escape(name);
  }

  /** Returns null if the cluster is absent. */
  Settings read(ClusterAcl acl) {
    Store.Entry entry = store.get(path);
    if (entry.stat != null) {
      acl.note(entry.stat);
    }
    return entry.decode(Settings::of, null);
  }

  /** Returns false if another node was first. */
  boolean create(Settings settings) {
    return store.createCluster(path, settings.toJson());
  }

  /** Writes known settings over none or older ones. Success proves that data was lost. */
  boolean putBack(Settings known) {
    // Trying this first spares a wiped cluster one round trip on the way to its fence.
    if (create(known)) {
      return true;
    }
    Store.Entry entry = store.get(path);
    Settings stored = entry.decode(Settings::of, null);
    return stored != null
        && known.judge(stored) == Observation.Outcome.OLDER
        && store.swap(entry, known.fencedUntil(stored.notBefore).toJson());
  }

  long storeTime() {
    return store.touch(path + "/members");
  }

  /** Never shortens a fence, and returns the record with the one in force. */
  Settings fence(long wanted) {
    Settings before =
        update(
            path,
            Settings::of,
            stored -> {
              if (stored == null) {
                throw Errors.UNAVAILABLE.of(path + " has gone, so it cannot be fenced yet");
              }
              return wanted > stored.notBefore ? stored.fencedUntil(wanted).toJson() : null;
            });
    return before.fencedUntil(wanted);
  }

  Lease lease(int worker, WorkerRecord record) {
    return new Lease(store, workerPath(worker), worker, record);
  }

  /** A damaged record is just no sign of life. */
  private WorkerRecord peek(int worker) {
    return lenient(store.get(workerPath(worker)), WorkerRecord::of, new WorkerRecord());
  }

  boolean markedAlive(int worker, Span fresh) {
    long alive = peek(worker).alive;
    return fresh.from <= alive && alive < fresh.until;
  }

  String workerPath(int worker) {
    return path + "/workers/" + worker;
  }

  /** A node writes its name record only now and then, so its last sign of life counts too. */
  NameRecord recall(String name) {
    NameRecord record = store.get(namePath(name)).decode(NameRecord::of, NameRecord.NONE);
    if (record.timestamp == 0) {
      return record;
    }
    WorkerRecord held = peek(record.worker);
    return held.name.equals(name) && held.alive > record.timestamp
        ? new NameRecord(held.alive, record.worker)
        : record;
  }

  /** Raises the name's record, and never lowers it. */
  void remember(String name, long timestamp, int worker) {
    Json record = new Json().put("timestamp", timestamp).put("worker", worker);
    update(
        namePath(name),
        NameRecord::of,
        stored -> stored == null || timestamp > stored.timestamp ? record : null);
  }

  /** Deletes old name records, in a random order since the deadline may cut it short. */
  void pruneNames(long now) {
    List<String> names = store.children(path + "/nodes");
    Collections.shuffle(names);
    for (String name : names) {
      Store.Entry entry = store.get(path + "/nodes/" + name);
      NameRecord record = lenient(entry, NameRecord::of, null);
      if (record != null && now - record.timestamp > NAME_LIFETIME) {
        store.delete(entry);
      }
    }
  }

  String namePath(String name) {
    return path + "/nodes/" + escape(name);
  }

  /** Writes what {@code change} makes of the record, unless that is null. Returns the old one. */
  private <T> T update(String znode, Function<Json, T> decoder, Function<T, Json> change) {
    for (int attempt = 0; attempt < MAX_CONFLICTS; attempt++) {
      Store.Entry entry = store.get(znode);
      T stored = entry.decode(decoder, null);
      Json changed = change.apply(stored);
      if (changed == null || store.swap(entry, changed)) {
        return stored;
      }
    }
    throw Store.contended(znode);
  }

  private static <T> T lenient(Store.Entry entry, Function<Json, T> decoder, T absentOrDamaged) {
    try {
      return entry.decode(decoder, absentOrDamaged);
    } catch (SfnodeException damaged) {
      return absentOrDamaged;
    }
  }

  /** Turns a name into one part of a path, by percent-encoding. */
  static String escape(String name) {
    StringBuilder escaped = new StringBuilder();
    for (byte b : name.getBytes(UTF_8)) {
      if ((b > 0 && Character.isLetterOrDigit(b))
          || b == '-'
          || b == '_'
          || (b == '.' && escaped.length() > 0)) {
        escaped.append((char) b);
      } else {
        escaped.append(String.format(Locale.ROOT, "%%%02X", b & 0xff));
      }
    }
    return escaped.toString();
  }
}
