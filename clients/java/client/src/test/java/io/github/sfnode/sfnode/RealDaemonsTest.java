package io.github.sfnode.sfnode;

import static io.github.sfnode.sfnode.Calls.assertContains;
import static io.github.sfnode.sfnode.Calls.assertFails;
import static io.github.sfnode.sfnode.Calls.distinct;
import static io.github.sfnode.sfnode.Calls.eventually;
import static io.github.sfnode.sfnode.Calls.inThreads;
import static io.github.sfnode.sfnode.Calls.patient;
import static io.github.sfnode.sfnode.Calls.take;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.io.IOException;
import java.io.InputStream;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.nio.file.StandardCopyOption;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Run by the Go test in integration/java, which starts ZooKeeper and the daemons. */
@EnabledIfSystemProperty(named = "sfnode.steady.url", matches = ".+")
class RealDaemonsTest {
  private static final Layout TWITTER = Layout.parse("twitter");
  private static final String STEADY = property("steady.url");

  private static String property(String name) {
    return System.getProperty("sfnode." + name);
  }

  @Test
  void snowflakesAreUniqueAndDecodeToNow() throws Exception {
    try (SfnodeClient client = patient(STEADY).clientName("junit").build()) {
      Instant began = Instant.now();
      long[] ids = distinct(inThreads(8, () -> take(client.snowflake(), 50_000)));
      Instant issued = TWITTER.decode(ids[0]).time();
      assertTrue(Duration.between(began, issued).abs().compareTo(Calls.PATIENCE) < 0, "" + issued);
    }
    try (InputStream metrics = URI.create(STEADY + "/metrics").toURL().openStream()) {
      assertContains(new Scanner(metrics, "UTF-8").useDelimiter("\\A").next(), "client=\"junit\"");
    }
  }

  @Test
  void segmentsAreDenseUnderAnyName() {
    try (SfnodeClient client = patient(STEADY).build()) {
      long[] ids = take(client.segment("\u8ba2\u5355 a/b+c?%.."), 300);
      assertEquals(1, ids[0]);
      assertEquals(300, ids[299]);
    }
  }

  @Test
  void strictIdsRiseAcrossDaemons() throws Exception {
    try (SfnodeClient one = patient(STEADY).build();
        SfnodeClient other = secure().token(property("token")).build()) {
      assertRise(one.sequence("invoices"), other.sequence("invoices"));
      assertRise(one.unbufferedSegment("orders"), other.unbufferedSegment("orders"));
    }
  }

  private static void assertRise(LongSupplier one, LongSupplier other) {
    long last = 0;
    for (int i = 0; i < 30; i++) {
      long id = (i % 3 == 0 ? one : other).getAsLong();
      assertTrue(id > last, id + " came after " + last);
      last = id;
    }
  }

  @Test
  void anUnknownNameIsRefused() {
    try (SfnodeClient client = patient(STEADY).build()) {
      for (LongSupplier ids : Arrays.asList(client.segment("typo"), client.sequence("typo"))) {
        SfnodeException error = assertFails(Reason.REFUSED, ids);
        assertEquals("not_found", error.code().get());
        assertContains(error.getMessage().split("HTTP 404")[1], "typo");
      }
    }
  }

  @Test
  void aWrongTokenOrAuthorityIsRefused() throws Exception {
    try (SfnodeClient wrongToken = secure().token("wrong").build();
        SfnodeClient distrustful = patient(property("secure.url")).build()) {
      assertEquals(
          "unauthorized", assertFails(Reason.REFUSED, wrongToken.snowflake()).code().get());
      assertContains(
          assertFails(Reason.REFUSED, distrustful.snowflake()).getMessage(), "not trusted");
    }
  }

  @Test
  void tokensRotateUnderLoadWithNoError(@TempDir Path directory) throws Exception {
    String url = property("rotating.url");
    String old = property("token");
    Path accepted = Paths.get(property("rotating.tokens"));
    Path own = save(directory.resolve("token"), old);
    try (SfnodeClient told = patient(url).token(old).build();
        SfnodeClient following = patient(url).tokenFile(own).build();
        SfnodeClient forgotten =
            patient(url).tokenFile(save(own.resolveSibling("lost"), old)).build();
        SfnodeClient early = patient(url).token("next").build()) {
      List<Load> loads =
          Arrays.asList(
              new Load(told.unbufferedSegment("orders"), 1, 1),
              new Load(following.unbufferedSegment("orders"), 1, 1));
      try {
        Files.delete(own.resolveSibling("lost"));
        save(accepted, old + "\nnext");
        eventually("the new token is accepted", () -> refusalOf(early) == null);
        told.setToken("next");
        save(own, "next");
        Thread.sleep(1100); // the promise: no later request uses an earlier reading
        assertNull(refusalOf(forgotten));
        for (Load load : loads) {
          load.awaitRounds(load.rounds.get() + 2);
        }
        save(accepted, "next");
        eventually("the old token is withdrawn", () -> refusalOf(forgotten) != null);
        assertContains(refusalOf(forgotten), "the token file is missing");
        for (Load load : loads) {
          load.awaitRounds(load.rounds.get() + 5);
        }
      } finally {
        loads.forEach(load -> load.stop.set(true));
      }
      List<Future<long[]>> results = new ArrayList<>();
      loads.forEach(load -> results.addAll(load.results));
      distinct(results);
    }
  }

  private static Path save(Path file, String text) throws IOException {
    Path draft = Files.write(file.resolveSibling("draft"), text.getBytes(UTF_8));
    return Files.move(draft, file, StandardCopyOption.ATOMIC_MOVE);
  }

  private static String refusalOf(SfnodeClient client) {
    try {
      assertTrue(client.unbufferedSegment("orders").getAsLong() > 0);
      return null;
    } catch (SfnodeException e) {
      assertEquals("unauthorized", e.code().orElse(e.getMessage()));
      return e.getMessage();
    }
  }

  @Test
  void killingADaemonUnderLoadCostsNoError() throws Exception {
    loseDaemonUnderLoad("killed", "KILL");
  }

  @Test
  void freezingADaemonUnderLoadCostsNoError() throws Exception {
    loseDaemonUnderLoad("frozen", "STOP");
  }

  /** Takes IDs of all three kinds from a daemon, signals it, and goes on until all have moved. */
  private static void loseDaemonUnderLoad(String daemon, String signal) throws Exception {
    try (SfnodeClient steady = patient(STEADY).build();
        SfnodeClient client =
            SfnodeClient.builder(property(daemon + ".url"), STEADY)
                .timeout(Calls.PATIENCE)
                .failoverAfter(Duration.ofSeconds(2))
                .build()) {
      int survivor = TWITTER.decode(steady.snowflake().getAsLong()).worker();
      Load snowflakes = new Load(client.snowflake(), 4, 1000);
      List<Load> loads =
          Arrays.asList(
              snowflakes,
              new Load(client.segment("orders"), 2, 10),
              new Load(client.sequence("invoices"), 2, 1));
      try {
        for (Load load : loads) {
          load.awaitRounds(20);
        }
        String kill = "kill -" + signal + " " + Long.parseLong(property(daemon + ".pid"));
        assertEquals(0, new ProcessBuilder("sh", "-c", kill).start().waitFor());
        // An ID issued after this one shows that a supplier has got past its buffer.
        loads.get(0).awaitAbove(steady.snowflake().getAsLong());
        loads.get(1).awaitAbove(steady.unbufferedSegment("orders").getAsLong());
        loads.get(2).awaitAbove(steady.sequence("invoices").getAsLong());
      } finally {
        loads.forEach(load -> load.stop.set(true));
      }
      distinct(loads.get(1).results);
      distinct(loads.get(2).results);
      long[] ids = distinct(snowflakes.results);
      assertTrue(
          LongStream.of(ids).anyMatch(id -> TWITTER.decode(id).worker() != survivor),
          "the lost daemon never served");
      assertEquals(survivor, TWITTER.decode(ids[ids.length - 1]).worker());
    }
  }

  /** Threads that take IDs in rounds and keep them all. */
  private static final class Load {
    final AtomicBoolean stop = new AtomicBoolean();
    final List<Future<long[]>> results;
    private final AtomicLong rounds = new AtomicLong();
    private final AtomicLong highest = new AtomicLong();

    Load(LongSupplier ids, int threads, int perRound) {
      results = inThreads(threads, () -> run(ids, perRound));
    }

    private long[] run(LongSupplier ids, int perRound) throws InterruptedException {
      List<long[]> taken = new ArrayList<>();
      while (!stop.get()) {
        long[] round = take(ids, perRound);
        taken.add(round);
        highest.accumulateAndGet(round[perRound - 1], Math::max);
        rounds.incrementAndGet();
        Thread.sleep(2); // bounds the memory that a slow run takes
      }
      return taken.stream().flatMapToLong(LongStream::of).toArray();
    }

    void awaitRounds(long count) throws InterruptedException {
      eventually("the load runs", () -> rounds.get() >= count || hasFailed());
    }

    void awaitAbove(long id) throws InterruptedException {
      eventually("an ID is above " + id, () -> highest.get() > id || hasFailed());
    }

    private boolean hasFailed() {
      return results.stream().anyMatch(Future::isDone);
    }
  }

  private static SfnodeClient.Builder secure() throws IOException, GeneralSecurityException {
    KeyStore authorities = KeyStore.getInstance(KeyStore.getDefaultType());
    authorities.load(null, null);
    try (InputStream pem = Files.newInputStream(Paths.get(property("ca")))) {
      authorities.setCertificateEntry(
          "ca", CertificateFactory.getInstance("X.509").generateCertificate(pem));
    }
    TrustManagerFactory trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(authorities);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(null, trust.getTrustManagers(), null);
    return patient(property("secure.url")).sslContext(context);
  }
}
