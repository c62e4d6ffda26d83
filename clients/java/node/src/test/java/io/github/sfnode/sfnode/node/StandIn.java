package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import io.github.sfnode.sfnode.SfnodeException;
import java.io.IOException;
import java.io.OutputStream;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.Iterator;
import java.util.concurrent.Executors;
import java.util.logging.Formatter;
import java.util.logging.Level;
import java.util.logging.LogRecord;
import java.util.logging.Logger;

/**
 * A Java node behind the flags and the ID route of {@code sfnode serve}, so that the fault tests
 * and the soak can put it in a fleet. The property sfnode.clock may name a file with the
 * milliseconds by which its wall clock is wrong. With sfnode.clockSteps, that clock keeps stepping
 * once the node has joined.
 */
public final class StandIn {
  private static final String CLOCK_FILE = System.getProperty("sfnode.clock");

  private static final long[] STEPS = {0, -3_600_000, 300, 3_600_000, -5000};
  private static final Logger CLIENT_LOG = Logger.getLogger("org.apache.zookeeper");

  private static final CounterRoutes COUNTERS = new CounterRoutes();

  private volatile SfnodeNode node;
  private volatile SfnodeException notJoined = Errors.UNAVAILABLE.of("the node is joining");

  private StandIn() {}

  public static void main(String[] args) throws IOException {
    StandIn standIn = new StandIn();
    Runtime.getRuntime().addShutdownHook(new Thread(standIn::exit));
    SfnodeNode.Builder builder = configure(args);
    logAsTheDaemonDoes();
    System.setProperty("sun.net.httpserver.nodelay", "true");
    HttpServer server =
        HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.createContext("/v1/ids", standIn::serve);
    server.createContext("/v1/", exchange -> COUNTERS.serve(exchange, standIn::joined));
    server.setExecutor(Executors.newCachedThreadPool());
    server.start();
    System.err.println("listening url=http://127.0.0.1:" + server.getAddress().getPort() + " ");
    while (standIn.node == null) {
      try {
        standIn.node = builder.join(standIn::wallClock);
      } catch (SfnodeException e) {
        if (!e.getMessage().equals(standIn.notJoined.getMessage())) {
          System.err.println("not joined: " + e.getMessage());
        }
        standIn.notJoined = e;
        Driver.pause(250);
      }
    }
  }

  private static SfnodeNode.Builder configure(String[] args) {
    SfnodeNode.Builder builder =
        SfnodeNode.builder(args[Arrays.asList(args).lastIndexOf("--zk") + 1]);
    // As in the daemon. A join that ends just after its claim leaves the worker ID reserved.
    builder.joinTimeout(Duration.ofSeconds(30));
    builder.allowOverlap(Boolean.parseBoolean(System.getenv("SFNODE_ALLOW_OVERLAP")));
    for (Iterator<String> words = Arrays.stream(args).skip(1).iterator(); words.hasNext(); ) {
      String[] flag = words.next().split("=", 2);
      set(builder, flag[0], flag.length == 2 ? flag[1] : words.next());
    }
    return builder;
  }

  private static void set(SfnodeNode.Builder builder, String flag, String value) {
    switch (flag) {
      case "--zk":
      case "--listen":
        break;
      case "--cluster":
        builder.cluster(value);
        break;
      case "--name":
        builder.name(value);
        break;
      case "--workers":
        builder.workers(
            Integer.parseInt(value.split("-")[0]), Integer.parseInt(value.split("-")[1]));
        break;
      case "--outage-budget":
        builder.outageBudget(Duration.parse("PT" + value));
        break;
      case "--min-reservation":
        builder.minReservation(Duration.parse("PT" + value));
        break;
      case "--max-clock-skew":
        builder.maxClockSkew(Duration.parse("PT" + value));
        break;
      case "--zk-session-timeout":
        builder.sessionTimeout(Duration.parse("PT" + value));
        break;
      case "--data-dir":
        builder.stateDir(Paths.get(value));
        break;
      case "--zk-acl":
        builder.acl(value);
        break;
      default:
        Options.require(COUNTERS.set(builder, flag, value), "unknown flag " + flag);
    }
  }

  private long wallClock() {
    if (node != null && Boolean.getBoolean("sfnode.clockSteps")) {
      long now = System.currentTimeMillis();
      return now + STEPS[(int) (now / 2000 % STEPS.length)];
    }
    try {
      String offset =
          CLOCK_FILE == null ? "0" : new String(Files.readAllBytes(Paths.get(CLOCK_FILE)), UTF_8);
      return System.currentTimeMillis() + Long.parseLong(offset);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void serve(HttpExchange exchange) throws IOException {
    long[] ids = new long[Integer.parseInt(exchange.getRequestURI().getQuery().split("=")[1])];
    StringBuilder body = new StringBuilder();
    int status = 200;
    try {
      draw(ids);
      body.append("{\"ids\":[");
      for (int i = 0; i < ids.length; i++) {
        body.append(i == 0 ? "\"" : ",\"").append(ids[i]).append('"');
      }
      body.append("]}");
    } catch (SfnodeException e) {
      status = 503;
      body.append(new Json().put("code", e.code().orElse("")).put("error", e.getMessage()));
    }
    byte[] bytes = body.toString().getBytes(UTF_8);
    exchange.sendResponseHeaders(status, bytes.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(bytes);
    }
  }

  private SfnodeNode joined() {
    if (node == null) {
      throw notJoined;
    }
    return node;
  }

  /** Takes both ways to an ID. */
  private void draw(long[] ids) {
    SfnodeNode node = joined();
    if (System.currentTimeMillis() / 100 % 2 == 0) {
      node.fill(ids);
    } else {
      Arrays.setAll(ids, i -> node.nextId());
    }
  }

  private void exit() {
    if (node != null) {
      node.close();
    }
    Runtime.getRuntime().halt(0);
  }

  private static void logAsTheDaemonDoes() {
    CLIENT_LOG.setLevel(Level.WARNING);
    Logger.getLogger("")
        .getHandlers()[0]
        .setFormatter(
            new Formatter() {
              @Override
              public String format(LogRecord line) {
                String level =
                    line.getLevel().equals(Level.SEVERE) ? "ERROR" : line.getLevel().getName();
                String thrown = line.getThrown() == null ? "" : ": " + line.getThrown();
                return Instant.now() + " [" + level + "] " + line.getMessage() + thrown + "\n";
              }
            });
  }
}
