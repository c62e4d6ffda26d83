package io.github.sfnode.sfnode.node;

import java.util.Collections;
import java.util.List;

/** The stored state of one worker ID. A new one stands for an absent znode. */
final class WorkerRecord {
  /** Identifies the owner. It is empty once the owner has released the record. */
  String token = "";

  String name = "";
  String address = "";

  /** Is "pinned" or "any". */
  String placement = "";

  /** Where the last owner's time began. */
  long from;

  /** Later than the time of every ID with this worker ID. */
  long until;

  /** When the owner last found this record intact, or 0 if it was unsure. */
  long alive;

  /** How often the owner wrote this record over lost data. */
  long repairs;

  /** The owners before this one, newest first. See {@link History}. */
  List<Json> earlier = Collections.emptyList();

  static WorkerRecord of(Json json) {
    WorkerRecord record = new WorkerRecord();
    record.token = json.string("token");
    record.name = json.string("name");
    record.address = json.string("address");
    record.placement = json.string("placement");
    record.from = json.number("from", 0);
    record.until = json.number("until", -1);
    record.alive = json.number("alive", 0);
    record.repairs = json.number("repairs", 0);
    record.earlier = History.read(json);
    if (record.until < 0) { // it would otherwise read as free
      throw new IllegalArgumentException("it has no valid \"until\"");
    }
    return record;
  }

  Json toJson() {
    return new Json()
        .put("token", token)
        .put("name", name)
        .putIfSet("address", address)
        .putIfSet("placement", placement)
        .put("from", from)
        .put("until", until)
        .putIfSet("alive", alive)
        .putIfSet("repairs", repairs)
        .putIfSet("earlier", earlier);
  }

  WorkerRecord copy() {
    WorkerRecord copy = new WorkerRecord();
    copy.token = token;
    copy.name = name;
    copy.address = address;
    copy.placement = placement;
    copy.from = from;
    copy.until = until;
    copy.alive = alive;
    copy.repairs = repairs;
    copy.earlier = earlier;
    return copy;
  }

  Span span() {
    return new Span(from, until);
  }
}
