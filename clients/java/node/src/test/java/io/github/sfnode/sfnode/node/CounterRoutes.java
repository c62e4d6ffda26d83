package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import com.sun.net.httpserver.HttpExchange;
import com.zaxxer.hikari.HikariDataSource;
import io.github.sfnode.sfnode.SfnodeException;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Supplier;
import java.util.stream.Stream;

/** The daemon's flags and routes for counters and numbers, for the {@link StandIn}. */
final class CounterRoutes {
  private final Map<String, String> formats = new HashMap<>();
  private ZoneId zone = ZoneOffset.UTC;

  /** Returns a pool on the database that a URL of the daemon names. */
  static HikariDataSource pool(String url, int size) {
    URI uri = URI.create(url);
    String scheme = uri.getScheme().replace("postgres", "postgresql");
    String[] login = (uri.getUserInfo() + ":").split(":", -1);
    HikariDataSource pool = new HikariDataSource();
    pool.setJdbcUrl("jdbc:" + scheme + "://" + uri.getHost() + ":" + uri.getPort() + uri.getPath());
    pool.setUsername(login[0]);
    pool.setPassword(login[1]);
    pool.setMaximumPoolSize(size);
    return pool;
  }

  /** Returns false for a flag that is not about counters. */
  boolean set(SfnodeNode.Builder builder, String flag, String value) {
    if (flag.equals("--number")) {
      formats.put(value.split("=", 2)[0], value.split("=", 2)[1]);
    } else if (flag.equals("--number-zone")) {
      zone = ZoneId.of(value);
    } else if (flag.equals("--segment-store")) {
      builder.counterStore(pool(value, 3));
    } else {
      return false;
    }
    return true;
  }

  /** Answers /v1/segment/NAME?count=N and /v1/number/NAME?count=N. */
  void serve(HttpExchange exchange, Supplier<SfnodeNode> node) throws IOException {
    String[] path = exchange.getRequestURI().getPath().split("/", -1);
    Supplier<String> next =
        path[2].equals("number")
            ? () -> node.get().numbers(formats.get(path[3]), zone).next()
            : () -> Long.toString(node.get().counter(path[3]).nextId());
    int count = Integer.parseInt(exchange.getRequestURI().getQuery().split("=", -1)[1]);
    int status = 200;
    byte[] body;
    try {
      String ids = Stream.generate(next).limit(count).map(Json::quote).collect(joining(","));
      body = ("{\"ids\":[" + ids + "]}").getBytes(UTF_8);
    } catch (SfnodeException e) {
      status = 503;
      body = new Json().put("code", e.code().orElse("")).put("error", e.getMessage()).bytes();
    }
    exchange.sendResponseHeaders(status, body.length);
    try (OutputStream out = exchange.getResponseBody()) {
      out.write(body);
    }
  }
}
