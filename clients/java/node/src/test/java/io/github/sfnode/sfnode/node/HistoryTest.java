package io.github.sfnode.sfnode.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.util.Collections;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class HistoryTest {
  /** Returns the claim as it reads back from ZooKeeper. */
  private static WorkerRecord claim(WorkerRecord stored, String name, long from, long until) {
    WorkerRecord claim = new WorkerRecord();
    claim.token = "token" + name.hashCode();
    claim.name = name;
    claim.address = name;
    claim.from = from;
    claim.until = until;
    History.inherit(claim, stored);
    return WorkerRecord.of(Json.parse(claim.toJson().bytes()));
  }

  private static String earlierNames(WorkerRecord record) {
    return record.earlier.stream()
        .map(owner -> owner.string("name"))
        .collect(Collectors.joining(" "));
  }

  @Test
  void listsEachOwnerThatCouldHaveIssuedOnce() {
    WorkerRecord record = claim(new WorkerRecord(), "a", 100, 200);
    record = claim(record, "idle", 200, 200);
    record = claim(record, "b", 300, 400);
    record = claim(record, "c", 400, 500);
    record = claim(record, "c", 450, 550); // the reply to the first try was lost
    assertEquals("b a", earlierNames(record.copy()));
    assertEquals(
        "{\"name\":\"b\",\"address\":\"b\",\"from\":300,\"until\":400}",
        record.earlier.get(0).toString());
  }

  @ParameterizedTest
  @CsvSource({"n, 4, 10, 2048", "n, 253, 2, 2048", "\\, 253, 0, 2048"})
  void isBounded(String letter, int length, int owners, int maxBytes) {
    String padding = String.join("", Collections.nCopies(length, letter));
    WorkerRecord record = new WorkerRecord();
    for (int i = 0; i < 20; i++) {
      long from = 1767225600000L + i * 1000L;
      record = claim(record, padding + i, from, from + 1000);
    }
    assertEquals(owners, record.earlier.size());
    assertTrue(owners == 0 || earlierNames(record).startsWith(padding + "18 " + padding + "17"));
    assertTrue(record.toJson().bytes().length <= maxBytes);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "null",
        "7",
        "{}",
        "[1]",
        "[null]",
        "[{'name':'x','until':900}]",
        "[{'name':'x','from':'1','until':900}]",
        "[{'from':1,'until':900}]"
      })
  void dropsADamagedHistory(String earlier) {
    String text = "{'token':'','name':'a','from':1000,'until':2000,'earlier':" + earlier + "}";
    WorkerRecord stored = WorkerRecord.of(Json.parse(text.replace('\'', '"')));
    assertEquals("a", earlierNames(claim(stored, "b", 3000, 4000)));
  }
}
