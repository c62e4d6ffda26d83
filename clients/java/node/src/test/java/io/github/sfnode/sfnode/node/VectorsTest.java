package io.github.sfnode.sfnode.node;

import static org.junit.jupiter.api.Assertions.assertEquals;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Replays the steps that the Go state machine took. */
class VectorsTest {
  private static final Path VECTORS =
      Paths.get("../../../internal/protocol/testdata/vectors.jsonl");

  @Test
  void takesTheSameStepsAsGo() throws IOException {
    Set<Action.Phase> reached = EnumSet.noneOf(Action.Phase.class);
    Protocol protocol = null;
    int number = 0;
    for (String text : Files.readAllLines(VECTORS)) {
      number++;
      Json line = Json.parse(text);
      Action action;
      if (line.has("start")) {
        protocol = new Protocol(rules(line.object("start")), past(line));
        assertEquals(line.number("floor", 0), protocol.floor, "line " + number);
        action = Protocol.firstAction();
      } else {
        action = protocol.step(observation(line.object("seen")));
      }
      // Comparing the text also catches a field that Go has and this port lacks.
      assertEquals(line.object("then").toString(), encode(action), "line " + number);
      assertEquals(line.number("losses", 0), protocol.losses, "line " + number);
      reached.add(action.phase);
    }
    assertEquals(EnumSet.allOf(Action.Phase.class), reached);
  }

  @Test
  void writesTheSameRecordsAsGo() throws IOException {
    Set<String> decided = new HashSet<>();
    for (String text : Files.readAllLines(VECTORS.resolveSibling("records.jsonl"))) {
      Json line = Json.parse(text);
      decided.add(line.string("decide"));
      if (line.string("decide").equals("follow")) {
        Json stored = line.object("storedPool");
        Json known = line.object("knownPool");
        Observation.Outcome outcome =
            Records.follow(
                range(stored),
                stored.number("resizedAt", 0),
                range(known),
                known.number("resizedAt", 0));
        assertEquals(line.string("outcome"), camelCase(outcome.name()), text);
      } else {
        assertEquals(line.object("then").toString(), encode(decide(line)), text);
      }
    }
    assertEquals(5, decided.size());
  }

  private static WorkerRecord decide(Json line) {
    WorkerRecord stored = record(line.object("stored"));
    WorkerRecord own = record(line.object("own"));
    long time = line.number("time", 0);
    switch (line.string("decide")) {
      case "claim":
        return Records.claim(stored, own, time);
      case "renew":
        return Records.renew(stored, own, time, line.number("alive", 0));
      case "release":
        return Records.release(stored, own, time);
      case "mend":
        return Records.mend(stored, own);
      default:
        throw new AssertionError("the port lacks the decision of " + line);
    }
  }

  private static WorkerRecord record(Json json) {
    long until = json.number("until", 0); // which a stored record may not leave out
    WorkerRecord record = WorkerRecord.of(json.put("until", 0));
    record.until = until;
    return record;
  }

  private static Range range(Json json) {
    return new Range(json.number("first", 0), json.number("last", 0));
  }

  private static Past past(Json line) {
    Json json = line.object("past");
    Past past = new Past();
    past.span = new Span(json.number("from", 0), json.number("until", 0));
    past.worker = (int) json.number("worker", 0);
    past.renewedAt = json.number("renewedAt", 0);
    past.offered = json.has("offered");
    past.line = json.number("line", 0);
    past.wall = json.number("wall", 0);
    past.floor = json.number("floor", 0);
    return line.has("past") ? past : null;
  }

  private static Rules rules(Json start) {
    Rules rules = new Rules();
    rules.minReservation = start.number("minReservation", 0);
    rules.outageBudget = start.number("outageBudget", 0);
    rules.maxSkew = start.number("maxSkew", 0);
    rules.noCreate = start.has("noCreate");
    rules.roster = start.has("roster");
    rules.watched = start.has("watched");
    return rules;
  }

  private static Observation observation(Json json) {
    Observation seen = new Observation();
    seen.outcome =
        Observation.Outcome.valueOf(
            json.string("outcome").replaceAll("[A-Z]", "_$0").toUpperCase(Locale.ROOT));
    seen.now = json.number("now", 0);
    seen.uptime = json.number("uptime", 0);
    seen.wallLead = json.number("wallLead", 0);
    seen.notBefore = json.number("notBefore", 0);
    seen.workers = range(json);
    seen.resizedAt = json.number("resizedAt", 0);
    seen.worker = (int) json.number("worker", 0);
    seen.tick = json.number("tick", 0);
    seen.recorded = json.number("recorded", 0);
    seen.storeTime = json.number("storeTime", 0);
    seen.span = new Span(json.number("from", 0), json.number("until", 0));
    seen.unusedFrom = json.number("unusedFrom", 0);
    return seen;
  }

  private static String encode(WorkerRecord record) {
    return record == null
        ? "{}"
        : new Json()
            .putIfSet("token", record.token)
            .putIfSet("from", record.from)
            .putIfSet("until", record.until)
            .putIfSet("alive", record.alive)
            .putIfSet("repairs", record.repairs)
            .toString();
  }

  private static String encode(Action action) {
    Json json =
        new Json()
            .put("phase", camelCase(action.phase.name()))
            .putIfSet("from", action.from)
            .putIfSet("until", action.until)
            .putIfSet("now", action.now)
            .putIfSet("length", action.length)
            .putIfSet("alive", action.alive)
            .putIfSet("scatter", action.scatter ? "true" : "")
            .putIfSet("prefer", action.prefer ? "true" : "")
            .putIfSet("records", action.records ? "true" : "")
            .putIfSet("keep", action.keep ? "true" : "")
            .putIfSet("watch", action.watch ? "true" : "")
            .putIfSet("move", action.move ? "true" : "")
            .putIfSet("reason", action.reason == null ? "" : camelCase(action.reason.name()));
    if (action.loss != null) {
      json.put(
          "loss",
          new Json().putIfSet("from", action.loss.from).putIfSet("until", action.loss.until));
    }
    return json.toString().replace("\"true\"", "true");
  }

  private static String camelCase(String constant) {
    List<String> words = Arrays.asList(constant.toLowerCase(Locale.ROOT).split("_"));
    return words.stream()
        .reduce((text, word) -> text + Character.toUpperCase(word.charAt(0)) + word.substring(1))
        .get();
  }
}
