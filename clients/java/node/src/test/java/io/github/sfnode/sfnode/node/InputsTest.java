package io.github.sfnode.sfnode.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.Layout;
import java.time.Duration;
import java.util.List;
import org.apache.zookeeper.ZooDefs.Perms;
import org.apache.zookeeper.data.ACL;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What users write, and what ZooKeeper may hold. */
class InputsTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "zk1 | [zk1:2181]",
        "zk1:2182, zk2;zk1:2182/ | [zk1:2182, zk2:2181]",
        "\"10.0.0.1:1,[::1]:2/a/b/\" | [10.0.0.1:1, [::1]:2]/a/b",
        "zk1/ids,zk2/ids | [zk1:2181, zk2:2181]/ids"
      })
  void readsAddresses(String text, String want) {
    Ensemble ensemble = new Ensemble(text, 0, null);
    assertEquals(want, ensemble.servers + ensemble.chroot);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "/ids",
        "zk1 2181",
        "zk1:0",
        "zk1:65536",
        "zk://zk1",
        "zk1/a,zk2/b",
        "zk1//",
        "zk1/a/../b",
        "me:secret@zk1",
        "digest:me:secret"
      })
  void refusesAddresses(String text) {
    assertFalse(refusal(() -> SfnodeNode.builder(text)).contains("secret"));
  }

  @Test
  void refusesBadSettingsAtOnce() {
    SfnodeNode.Builder builder = SfnodeNode.builder("127.0.0.1:1");
    assertTrue(refusal(() -> builder.cluster("")).contains("cluster name has 0 bytes"));
    assertTrue(refusal(() -> builder.name("\ud800")).contains("Unicode"));
    assertTrue(refusal(() -> builder.workers(5, 4)).contains("worker range"));
    assertTrue(refusal(() -> builder.workerId(-1)).contains("worker ID"));
    assertTrue(
        refusal(() -> builder.outageBudget(Duration.ofMillis(999))).contains("outage budget"));
    assertTrue(refusal(() -> builder.maxClockSkew(Duration.ofNanos(-1))).contains("clock skew"));
    assertTrue(refusal(() -> builder.layout(Layout.parse("time=20"))).contains("ends at"));
    assertTrue(refusal(() -> builder.layout(Layout.parse("epoch=2999-01-01"))).contains("epoch"));
    assertTrue(refusal(() -> builder.layout(Layout.parse("seata"))).contains("only decodes"));
    assertTrue(refusal(() -> builder.layout(Layout.parse("mastodon"))).contains("only decodes"));
    assertTrue(refusal(() -> builder.acl("sasl:ids")).contains("scheme:id:permissions"));
    assertFalse(refusal(() -> builder.auth("me:secret")).contains("secret"));
    assertTrue(
        refusal(() -> builder.minReservation(Duration.ofHours(1)).join())
            .contains("at most the outage budget"));
  }

  @Test
  void readsAnAcl() {
    List<ACL> acl =
        Ensemble.parseAcl("x509:CN=ids,O=shop:cdrwa, digest:me:aGFzaA==:wd,world:anyone:r");
    assertEquals(3, acl.size());
    assertEquals("CN=ids,O=shop", acl.get(0).getId().getId());
    assertEquals(Perms.ALL, acl.get(0).getPerms());
    assertEquals("me:aGFzaA==", acl.get(1).getId().getId());
    assertEquals(Perms.WRITE | Perms.DELETE, acl.get(1).getPerms());
    assertEquals(Perms.READ, acl.get(2).getPerms());
  }

  @Test
  void escapesNamesAsGoDoes() {
    assertEquals("%2E.%2Fa_b-1%20%25%C3%A9.", Cluster.escape("../a_b-1 %é."));
  }

  @Test
  void aRecordKeepsAnyNameAndPassesOverUnknownFields() {
    WorkerRecord record =
        WorkerRecord.of(
            Json.parse(
                "{ \"token\":\"T\", \"name\":\"\\u003ca\\n\\\"\\\\é\", \"address\":null, \"new\":[1.5e3,{\"until\":0},true],"
                    + "\"from\":1,\"until\":2,\"alive\":3,\"repairs\":4}\n"));
    assertEquals("<a\n\"\\é", record.copy().name);
    assertEquals(
        "{\"token\":\"T\",\"name\":\"<a\\u000a\\\"\\\\é\",\"from\":1,\"until\":2,\"alive\":3,\"repairs\":4}",
        record.toJson().toString());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "null",
        "[]",
        "{}",
        "{\"until\":-1}",
        "{\"until\":null}",
        "{\"until\":\"1\"}",
        "{\"until\":1.5}",
        "{\"until\":01}",
        "{\"until\":99999999999999999999}",
        "{\"until\":1",
        "{\"until\":1,}",
        "{\"until\":1}x",
        "{\"until\":1,\"token\":7}",
        "{\"until\":1,\"token\":\"a",
        "{\"until\":1 \"from\":1}"
      })
  void refusesADamagedWorkerRecord(String text) {
    assertTrue(refusal(() -> WorkerRecord.of(Json.parse(text))).startsWith("it"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{\"format\":2,\"layout\":7} | upgrade sfnode",
        "{\"layout\":\"twitter\",\"workers\":{\"last\":1}} | no \"format\"",
        "{\"format\":1,\"workers\":{\"last\":1}} | invalid layout",
        "{\"format\":1,\"layout\":\"twitter\"} | worker range",
        "{\"format\":1,\"layout\":\"twitter\",\"workers\":{\"last\":1024}} | worker range"
      })
  void refusesDamagedOrNewerSettings(String text, String want) {
    assertTrue(refusal(() -> Settings.of(Json.parse(text))).contains(want));
  }

  private static String refusal(Executable call) {
    return assertThrows(IllegalArgumentException.class, call).getMessage();
  }
}
