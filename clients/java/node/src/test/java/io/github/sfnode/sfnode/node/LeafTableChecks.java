package io.github.sfnode.sfnode.node;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.zaxxer.hikari.HikariDataSource;
import io.github.sfnode.sfnode.SfnodeException;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.Collections;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;

/**
 * An application that had embedded Leaf, on a real database. Its arguments are ZooKeeper's address,
 * a cluster that has the counter "{n}" in ZooKeeper, and the database's URL. It is a program, since
 * integration/java runs it once for each database.
 */
@SuppressWarnings("try")
public final class LeafTableChecks {
  private static final CounterSettings STRICT = CounterSettings.defaults().strict(true);

  private LeafTableChecks() {}

  public static void main(String[] args) throws Exception {
    try (HikariDataSource pool = CounterRoutes.pool(args[2], 2)) {
      pool.setAutoCommit(false);
      pool.setTransactionIsolation("TRANSACTION_REPEATABLE_READ");
      execute(
          pool,
          "CREATE TABLE Old_Leaf (biz_tag VARCHAR(128) NOT NULL PRIMARY KEY,"
              + " max_id BIGINT NOT NULL, step INT NOT NULL)");
      execute(
          pool,
          "INSERT INTO Old_Leaf VALUES ('orders', 2001, 2000), ('idle', 7001, 10), ('', 1, 1)");
      try (SfnodeNode node =
          SfnodeNode.builder(args[0])
              .cluster(args[1])
              .counterStore(pool, "Old_Leaf")
              .joinTimeout(Duration.ofMinutes(1))
              .join()) {
        goesOnWhereLeafWas(node, pool);
        staysOutOfTheCallersTransaction(node, pool);
        failsInTimeOnADrainedPool(node, pool);
        servesCallersWhoKeepThePoolDrained(node, pool);
      }
    }
  }

  private static void execute(HikariDataSource pool, String sql) throws SQLException {
    try (Connection connection = pool.getConnection();
        Statement statement = connection.createStatement()) {
      statement.execute(sql);
      connection.commit();
    }
  }

  private static long maxId(Connection connection, String tag) throws SQLException {
    try (Statement statement = connection.createStatement();
        ResultSet row =
            statement.executeQuery("SELECT max_id FROM Old_Leaf WHERE biz_tag = '" + tag + "'")) {
      assertTrue(row.next(), tag);
      return row.getLong(1);
    }
  }

  private static void goesOnWhereLeafWas(SfnodeNode node, HikariDataSource pool) throws Exception {
    assertEquals(2001L, Waits.firstAnswer(node.counter("orders")::nextId));
    try (Connection connection = pool.getConnection()) {
      assertEquals(4001, maxId(connection, "orders"));
    }
    assertEquals("T-o'neil %_-1", node.numbers("T-{key}-{n}").next("o'neil %_"));
    for (String name : new String[] {"typo", "ORDERS"}) {
      SfnodeException absent = assertThrows(SfnodeException.class, node.counter(name)::nextId);
      assertEquals("not_found", absent.code().orElse(""));
    }
    SfnodeException elsewhere = assertThrows(SfnodeException.class, node.numbers("{n}")::next);
    assertTrue(elsewhere.getMessage().contains("sfnode segment move"), elsewhere.getMessage());
  }

  private static void staysOutOfTheCallersTransaction(SfnodeNode node, HikariDataSource pool)
      throws Exception {
    try (Connection callers = pool.getConnection()) {
      maxId(callers, "orders");
      assertEquals(1, node.counter("invoices", STRICT).nextId());
      callers.rollback();
      assertEquals(2, maxId(callers, "invoices"));
    }
  }

  private static void failsInTimeOnADrainedPool(SfnodeNode node, HikariDataSource pool)
      throws Exception {
    try (Connection first = pool.getConnection();
        Connection second = pool.getConnection()) {
      SfnodeException error =
          assertThrows(
              SfnodeException.class, node.counter("new", CounterSettings.defaults())::nextId);
      assertEquals(SfnodeException.Reason.UNAVAILABLE, error.reason());
      assertTrue(error.getMessage().contains("drained"), error.getMessage());
    }
  }

  /** Each caller takes a connection, waits for an ID, and comes back at once after an error. */
  private static void servesCallersWhoKeepThePoolDrained(SfnodeNode node, HikariDataSource pool)
      throws Exception {
    Callable<Long> caller =
        () -> {
          for (int failures = 0; ; failures++) {
            try (Connection held = pool.getConnection()) {
              return node.counter("invoices").nextId();
            } catch (SfnodeException e) {
              assertTrue(failures < 5, e.getMessage());
            }
          }
        };
    ExecutorService threads = Executors.newCachedThreadPool();
    try {
      for (Future<Long> id : threads.invokeAll(Collections.nCopies(3, caller))) {
        assertTrue(id.get() > 1);
      }
    } finally {
      threads.shutdownNow();
    }
  }
}
