package io.github.sfnode.sfnode.node;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.node.Journal.Purpose;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.attribute.FileTime;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.extension.AnnotatedElementContext;
import org.junit.jupiter.api.extension.ExtensionContext;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.io.TempDirFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@EnabledOnOs(OS.LINUX)
class JournalTest {
  /** A container's /tmp hands over nothing. */
  static final class InMemory implements TempDirFactory {
    @Override
    public Path createTempDirectory(AnnotatedElementContext element, ExtensionContext test)
        throws IOException {
      return Files.createTempDirectory(Paths.get("/dev/shm"), "sfnode-");
    }
  }

  private static final Log LOG = new Log("", "");

  @TempDir(factory = InMemory.class)
  Path directory;

  private static Journal open(Path directory) {
    return new Journal(directory, "test", "zk1:2181,zk2:2181/ids", "订单 <a>", LOG);
  }

  private static void offer(Journal journal, long until) {
    journal.post(new Json().put("until", until), Purpose.HAND_OVER);
    journal.flush();
  }

  private void shell(String script) throws Exception {
    Process shell =
        new ProcessBuilder("sh", "-ec", "cd journal/*; " + script)
            .directory(directory.toFile())
            .start();
    assertEquals(0, shell.waitFor(), script);
  }

  /** The files are copied to "old" while entry 1 is offered. The holder then offers entry 2. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "head -c 50 0.jsonl > 0.new                           | 2 | true",
        "mkdir new; cp -p 0.* new; mv new/* .                 | 2 | false",
        "mkdir new; cp -p 0.* new; sleep 1.02; cp -p new/* .  | 2 | false",
        "cp -p old/* .                                        | 1 | false",
        "cp -p old/0.jsonl .                                  | 1 | false",
        "cp -p old/0.lock .                                   | 2 | false",
        "cp -p 0.lock x; mv x 0.lock                          | 2 | false",
        "truncate -s -1 0.lock                                | 2 | false",
        "truncate -s -3 0.jsonl                               | 0 | false",
        "sed -i s/:2}$/:9}/ 0.jsonl                           | 0 | false",
        "sed -i s/zk1/zk3/ 0.jsonl                            | 0 | false",
      })
  void handsOverOnlyTheVeryFiles(String script, long until, boolean heir) throws Exception {
    Journal last = open(directory);
    offer(last, 1);
    shell("mkdir old; cp -p 0.* old");
    offer(last, 2);
    last.close();
    shell(script);
    Journal next = open(directory);
    next.close();
    assertEquals(heir, next.heir);
    assertEquals(until, next.found == null ? 0 : next.found.number("until", -1));
  }

  @Test
  void aWithdrawnOfferIsOnlyEvidenceEvenIfItsSealIsRestored() throws Exception {
    Journal last = open(directory);
    offer(last, 1);
    shell("sed 's/ [0-9]* [0-9]*$/ 0 0/' 0.lock > backup"); // as if its holder had ended
    Thread.currentThread().interrupt(); // which must cost neither the lock nor the journal
    last.flush();
    assertTrue(Thread.interrupted());
    assertTrue(last.withdraw());
    last.close();
    shell("cp backup 0.lock");
    Journal next = open(directory);
    next.close();
    assertFalse(next.heir);
    assertEquals(1, next.found.number("until", 0));
  }

  @Test
  void theSealNamesAHolderThatIsStillRunning() throws Exception {
    Journal holder = open(directory);
    offer(holder, 1);
    Path folder = JournalSlot.newestFirst(directory.resolve("journal"), name -> true).get(0);
    Path lock = folder.resolve("0.lock");
    Path entry = folder.resolve("0.jsonl");
    String fingerprint = new Origin(lock).fingerprint(entry, JournalSlot.read(entry));
    assertFalse(Origin.vouches(JournalSlot.read(lock), fingerprint));
    holder.close();
    assertTrue(Origin.vouches(JournalSlot.read(lock), fingerprint));
    assertNull(new Origin(Paths.get("/proc/uptime")).fingerprint(entry, ""));
  }

  @Test
  void removesOldSubjectsAndNothingElse() throws Exception {
    Path foreign = Files.createDirectories(directory.resolve("journal/diary"));
    Files.setLastModifiedTime(foreign, FileTime.fromMillis(0));
    for (int i = 0; i < 300; i++) {
      Files.createDirectory(foreign.resolveSibling(String.format("node-%016x", i)));
    }
    open(directory).close();
    Files.delete(foreign);
    assertEquals(256, JournalSlot.newestFirst(foreign.getParent(), name -> true).size());
  }

  @Test
  void manyHoldersInheritOneEntryEach() {
    Set<Long> inherited = new HashSet<>();
    for (int round = 0; round < 2; round++) {
      List<Journal> holders = new ArrayList<>();
      for (int i = 0; i < 100; i++) {
        Journal holder = open(directory);
        assertEquals(round == 1, holder.heir);
        assertTrue(!holder.heir || inherited.add(holder.found.number("until", 0)));
        offer(holder, i);
        holders.add(holder);
      }
      holders.forEach(Journal::close);
    }
  }

  @Test
  void aDirectoryThatCannotBeWrittenStopsNothing() throws IOException {
    Journal journal = open(Files.createFile(directory.resolve("file")));
    offer(journal, 1);
    assertTrue(journal.withdraw());
    assertEquals(0, journal.entries().count());
    journal.close();
  }

  @Test
  void opensFormat1() throws Exception {
    Path fixture = Paths.get("../../../internal/journal/testdata/journal").toAbsolutePath();
    assertEquals(
        0, new ProcessBuilder("cp", "-r", fixture.toString(), directory + "/").start().waitFor());
    SfnodeNode.Builder node =
        SfnodeNode.builder("zk2,ZK1/ids").cluster("订单 <a>").name("api-1").stateDir(directory);
    NodeJournal journal =
        new NodeJournal(new Options(node), new IdClock(System::currentTimeMillis), LOG);
    journal.close(0);
    NodeJournal.Entry last = journal.last;
    assertFalse(journal.past().offered);
    assertEquals("0-63", last.settings.workers.toString());
    assertEquals(Ensemble.parseAcl("sasl:ids:cdrwa").get(0), ClusterAcl.decode(last.acl.get(0)));
    assertArrayEquals(
        new long[] {7, 1767225720000L, 1767225660000L, 1767225600001L, 1767225660005L, 86400010},
        new long[] {
          last.worker, last.record.until, last.renewedAt, last.floor, last.time, last.moment
        });
  }
}
