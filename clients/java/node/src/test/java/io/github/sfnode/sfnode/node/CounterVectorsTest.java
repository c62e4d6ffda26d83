package io.github.sfnode.sfnode.node;

import static java.util.stream.Collectors.joining;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.node.Ledger.Testimony;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import org.junit.jupiter.api.Test;

/** Replays what Go's counter core did. Its vectors_test.go describes the lines. */
class CounterVectorsTest {
  private Lane lane;
  private Watch watch;

  @Test
  void decidesAsGoDoes() throws IOException {
    List<String> lines =
        Files.readAllLines(Paths.get("../../../internal/counter/testdata/vectors.jsonl"));
    assertTrue(lines.size() > 1000, "only " + lines.size() + " vectors");
    for (String text : lines) {
      Json line = Json.parse(text);
      if (line.has("ledger")) {
        replayLedger(line, line.object("want"));
      } else if (line.has("lane") || line.has("seen")) {
        replayLane(line, line.object("want"));
      } else {
        replayWatch(line, line.object("want"));
      }
    }
  }

  /** The vectors have no first use. */
  @Test
  void aNameThatALossMayHaveErasedStartsAboveTheMargin() {
    StoreRecord lost = StoreRecord.lostAt(100);
    assertEquals(0, lost.firstStart(1, 0, false));
    assertEquals(1, lost.firstStart(1, 101, false));
    assertEquals(1, lost.firstStart(1, 0, true));
    lost.settled = true;
    lost.by = 500;
    assertEquals(501, lost.firstStart(1, 0, true));
    assertEquals(0, lost.firstStart(Long.MAX_VALUE - 1, 0, false));
    assertEquals(501, lost.lose(200, 200, false).firstStart(1, 0, true));
    assertEquals(0, lost.lose(200, 200, true).firstStart(1, 0, true));
  }

  private static void replayLedger(Json line, Json want) {
    Ledger changed = ledger(line.object("ledger")).with(testimony(line.object("testimony")));
    assertEquals(
        want.flag("taken") ? "taken" : want.object("ledger").toString(),
        changed == null ? "taken" : changed.toJson().toString(),
        line::toString);
  }

  private static Ledger ledger(Json json) {
    return json.has("stores") ? Ledger.of(json) : Ledger.EMPTY;
  }

  private void replayLane(Json line, Json want) {
    if (line.has("lane")) {
      lane = new Lane(Memory.of(line.object("lane")).merge(Memory.of(line.object("merge"))));
    } else {
      Lane.Seen seen = seen(line.object("seen"));
      Lane.Move move =
          line.has("request") ? lane.begin(request(line.object("request")), seen) : lane.step(seen);
      assertEquals(show(move(want.object("action"))), show(move), line::toString);
    }
    Json after = want.object("lane");
    assertEquals(
        show(Memory.of(after).addTo(new Json()), after.number("drop", 0), after.flag("fit")),
        show(lane.memory.addTo(new Json()), lane.drop, lane.fit),
        line::toString);
  }

  private void replayWatch(Json line, Json want) {
    Watch.News news = new Watch.News();
    String reported = "";
    if (line.has("watch")) {
      Json start = line.object("watch");
      watch = new Watch(start.object("record").number("lostAt", 0), start.number("pulse", 0));
    } else if (line.has("prove")) {
      watch.prove(line.object("prove").number("lostAt", 0), line.object("prove").flag("blind"));
    } else {
      Watch.Poll poll = poll(line.object("poll"));
      if (poll.call == Watch.Call.REPORT) {
        reported = watch.reported(poll.record, 5000).change(StoreRecord.tag("orders")).encode();
      }
      news = watch.step(poll);
    }
    long uptime = line.number("uptime", 0);
    Json told = want.object("news");
    String tags = news.changed.stream().map(Json::quote).collect(joining(",", "[", "]"));
    assertEquals(
        show(
            want.string("reported"),
            told.flag("loss"),
            told.flag("back"),
            told.toString().replaceFirst(".*\"changed\":(.*)\\}|.*", "$1"),
            show(standing(want.object("standing"))),
            named(Watch.Call.class, want, "call"),
            want.number("due", 0)),
        show(
            reported,
            news.loss,
            news.back,
            news.changed.isEmpty() ? "" : tags,
            show(watch.standing(uptime)),
            watch.next(uptime, line.flag("unstamped") || line.flag("awaited")),
            watch.due(uptime, line.flag("awaited"))),
        line::toString);
  }

  private static <E extends Enum<E>> E named(Class<E> type, Json json, String name) {
    return json.has(name) ? Enum.valueOf(type, json.string(name).toUpperCase(Locale.ROOT)) : null;
  }

  private static Testimony testimony(Json json) {
    return new Testimony(
        json.number("granted", 0),
        json.number("seal", 0),
        json.number("from", 0),
        json.number("to", 0));
  }

  private static Watch.Standing standing(Json json) {
    return new Watch.Standing(StoreRecord.of(json), json.flag("owed"), json.flag("sure"));
  }

  private static Watch.Poll poll(Json json) {
    Watch.Poll poll = new Watch.Poll();
    poll.call = named(Watch.Call.class, json, "call");
    poll.outcome = named(Lane.Outcome.class, json, "outcome");
    poll.record = StoreRecord.of(json.object("record"));
    poll.found = json.number("found", 0);
    poll.pulse = json.number("pulse", 0);
    poll.uptime = json.number("uptime", 0);
    return poll;
  }

  private static Lane.Request request(Json json) {
    Lane.Request request = new Lane.Request();
    request.want = json.number("want", 0);
    request.least = json.number("least", 0);
    request.strict = json.flag("strict");
    request.start = json.number("start", 0);
    request.witness = named(Lane.Outcome.class, json, "witness");
    request.witnessed = json.number("witnessed", 0);
    request.recorded = json.number("recorded", 0);
    request.grave = json.number("grave", 0);
    request.token = json.string("token");
    return request;
  }

  private static Lane.Seen seen(Json json) {
    Lane.Seen seen = new Lane.Seen();
    seen.outcome = named(Lane.Outcome.class, json, "outcome");
    seen.next = json.object("stored").number("next", 0);
    seen.notice = Notice.of(json.object("stored"));
    seen.born = json.object("stored").number("born", 0);
    seen.found = json.number("found", 0);
    seen.witnessed = json.number("witnessed", 0);
    seen.standing = standing(json.object("standing"));
    seen.uptime = json.number("uptime", 0);
    return seen;
  }

  private static Lane.Move move(Json json) {
    Lane.Move move =
        new Lane.Move(named(Lane.Phase.class, json, "phase"), json.number("amount", 0));
    move.notice = Notice.of(json.object("notice"));
    move.testimony = testimony(json);
    move.announce = json.flag("announce");
    move.unstamped = json.flag("unstamped");
    move.blind = json.flag("blind");
    move.reason = named(Lane.Reason.class, json, "reason");
    return move;
  }

  private static String show(Lane.Move move) {
    Testimony told = move.testimony;
    return show(move.phase, move.amount, move.notice.toShape(), move.reason)
        + show(told.granted, told.seal, told.from, told.to)
        + show(move.announce, move.unstamped, move.blind);
  }

  private static String show(Watch.Standing standing) {
    return show(standing.record.encode(), standing.owed, standing.sure);
  }

  private static String show(Object... values) {
    return Arrays.toString(values);
  }
}
