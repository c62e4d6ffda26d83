package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.Transactions.Transaction;
import io.github.sfnode.sfnode.node.Transactions.Work;
import java.math.BigDecimal;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;

/** Counters in Leaf's table, with the rows and locks of Go's store/sql. Leaf may share it. */
final class JdbcCounters implements CounterStore {
  /** Starts the tag of the row whose description is a counter's shape. No name starts so. */
  private static final String SHAPE_PREFIX = " sfnode-shape-";

  private static final Pattern PLAIN_URL =
      Pattern.compile("jdbc:\\w+://([\\w.-]+|\\[[\\p{XDigit}:.]+\\])(:\\d+)?(?:/[^/]*)?");

  private static final String HAS_UPDATE_TIME =
      "SELECT 1 FROM pg_catalog.pg_attribute WHERE attrelid = to_regclass(?)"
          + " AND attname = 'update_time'"
          + " AND atttypid IN ('timestamp'::regtype, 'timestamptz'::regtype)";

  private final Transactions transactions;
  private final String table;

  JdbcCounters(DataSource pool, String table) {
    transactions = new Transactions(pool, table);
    this.table = table;
  }

  private static String definition(Transaction tx) {
    return "CREATE TABLE IF NOT EXISTS "
        + tx.quoted
        + " (biz_tag VARCHAR(128) NOT NULL DEFAULT '' PRIMARY KEY,"
        + " max_id BIGINT NOT NULL DEFAULT 1, step INT NOT NULL, description VARCHAR(256),"
        + " update_time TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP"
        + (tx.postgres
            ? ")"
            : " ON UPDATE CURRENT_TIMESTAMP) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4"
                + " COLLATE=utf8mb4_bin");
  }

  @Override
  public boolean create(String name, long start, long step) {
    Work<Boolean> insert =
        tx -> {
          String values = " (biz_tag, max_id, step) VALUES (?, " + start + ", " + step + ")";
          tx.run("INSERT INTO " + tx.quoted + values, name);
          Row stored = withShape(tx, readRow(tx, name, ""));
          if (stored == null || !stored.name.equals(name) || stored.next != start) {
            throw altered(tx);
          } else if (!stored.shape.isEmpty()) { // left by a counter that was removed
            writeShape(tx, name, "");
          }
          return true;
        };
    SfnodeException notMade = null;
    for (boolean retried = false; ; retried = true) {
      try {
        return transactions.commit(true, insert);
      } catch (SQLException e) {
        if (Transactions.is(e, Transactions.DUPLICATE)) {
          return false;
        } else if (retried || !Transactions.is(e, Transactions.MISSING_TABLE)) {
          throw notMade == null ? Transactions.explain(e) : notMade;
        }
      }
      try {
        commit(false, JdbcCounters::createTable);
      } catch (SfnodeException e) {
        notMade = e; // the loser of a race gets an error too, and needs only the table
      }
    }
  }

  private static List<String[]> createTable(Transaction tx) {
    try {
      return tx.run(definition(tx));
    } catch (SQLException e) {
      throw Errors.REFUSED.of(
          "the table is missing and cannot be created: "
              + e.getMessage()
              + "; have it made with: "
              + definition(tx),
          e);
    }
  }

  @Override
  public Row read(String name) {
    return commit(false, tx -> withShape(tx, readRow(tx, name, "")));
  }

  @Override
  public Row advance(String name, long amount) {
    return commit(
        true,
        tx -> {
          Row before = readRow(tx, name, " FOR UPDATE");
          if (before == null) {
            return null;
          }
          long expected = before.advanced(amount).next;
          boolean stamps = tx.postgres && !tx.run(HAS_UPDATE_TIME, tx.name).isEmpty();
          String stamp = stamps ? ", update_time = CURRENT_TIMESTAMP" : "";
          update(tx, name, "max_id = max_id + " + amount + stamp);
          Row after = withShape(tx, readRow(tx, name, ""));
          if (after == null || after.next != expected) {
            throw altered(tx);
          }
          return after;
        });
  }

  @Override
  public Row reshape(String name, String old, String shape) {
    return commit(
        true,
        tx -> {
          Row row = withShape(tx, readRow(tx, name, " FOR UPDATE"));
          if (row == null || !row.shape.equals(old)) {
            return row;
          }
          // On Galera a lock holds on one node only. Transactions conflict if both change a row.
          update(tx, name, "step = " + (1 + (row.step & 1)));
          update(tx, name, "step = " + row.step);
          writeShape(tx, row.name, shape);
          return row.withShape(shape);
        });
  }

  @Override
  public List<String> names() {
    return new ArrayList<>(values().keySet());
  }

  /** Returns each counter's max_id, or 0 if that is damaged. */
  Map<String, Long> values() {
    List<String[]> rows = commit(false, tx -> tx.run("SELECT biz_tag, max_id FROM " + tx.quoted));
    Map<String, Long> values = new HashMap<>();
    for (String[] row : rows == null ? Collections.<String[]>emptyList() : rows) {
      if (row[0] != null && !row[0].startsWith(SHAPE_PREFIX)) {
        try {
          values.put(row[0], whole("max_id", row[1]));
        } catch (SfnodeException e) {
          values.put(row[0], 0L);
        }
      }
    }
    return values;
  }

  @Override
  public void remove(String name) {
    commit(
        true,
        tx ->
            tx.run("DELETE FROM " + tx.quoted + " WHERE biz_tag IN (?, ?)", name, shapeTag(name)));
  }

  /** Returns null if there is no table. */
  private <T> T commit(boolean writesRows, Work<T> work) {
    try {
      return transactions.commit(writesRows, work);
    } catch (SQLException e) {
      if (Transactions.is(e, Transactions.MISSING_TABLE)) {
        return null;
      }
      throw Transactions.explain(e);
    }
  }

  private static void update(Transaction tx, String name, String assignments) throws SQLException {
    tx.run("UPDATE " + tx.quoted + " SET " + assignments + " WHERE biz_tag = ?", name);
  }

  private static List<String[]> select(Transaction tx, String columns, String tag, String locking)
      throws SQLException {
    return tx.run("SELECT " + columns + " FROM " + tx.quoted + " WHERE biz_tag = ?" + locking, tag);
  }

  /** Reads only the three columns that Leaf needs. */
  private static Row readRow(Transaction tx, String name, String locking) throws SQLException {
    List<String[]> rows;
    try {
      rows = select(tx, "biz_tag, max_id, step", name, locking);
    } catch (SQLException e) {
      if (Transactions.is(e, Transactions.FOREIGN_TEXT)) {
        return null;
      }
      throw e;
    }
    // A collation that ignores some characters could lead a name to a shape's row.
    if (rows.isEmpty() || rows.get(0)[0].startsWith(SHAPE_PREFIX)) {
      return null;
    } else if (rows.size() > 1) {
      throw Errors.REFUSED.of(
          "it has several rows; keep the one with the highest max_id, and make biz_tag unique");
    }
    String[] row = rows.get(0);
    return new Row(row[0], whole("max_id", row[1]), whole("step", row[2]), "");
  }

  private static long whole(String column, String stored) {
    try {
      return new BigDecimal(String.valueOf(stored)).longValueExact();
    } catch (ArithmeticException | NumberFormatException e) {
      throw Errors.REFUSED.of(
          "its " + column + " is " + stored + "; want a whole number below 2^63", e);
    }
  }

  private static String shapeTag(String storedName) {
    return SHAPE_PREFIX + Origin.sha256(storedName);
  }

  private static Row withShape(Transaction tx, Row row) throws SQLException {
    String shape = row == null ? null : readShape(tx, row.name);
    return shape == null ? row : row.withShape(shape);
  }

  /**
   * Returns null if it has no row. Only then it names description, which Leaf's tables may lack.
   */
  private static String readShape(Transaction tx, String storedName) throws SQLException {
    String tag = shapeTag(storedName);
    List<String[]> rows = select(tx, "1", tag, "");
    rows = rows.isEmpty() ? rows : select(tx, "COALESCE(description, '')", tag, "");
    return rows.isEmpty() ? null : rows.get(0)[0];
  }

  /** Is no upsert, whose gap locks would make neighbours deadlock on InnoDB. */
  private static void writeShape(Transaction tx, String storedName, String shape)
      throws SQLException {
    try {
      tx.run(
          readShape(tx, storedName) == null
              ? "INSERT INTO "
                  + tx.quoted
                  + " (description, biz_tag, max_id, step) VALUES (?, ?, 0, 0)"
              : "UPDATE " + tx.quoted + " SET description = ? WHERE biz_tag = ?",
          shape,
          shapeTag(storedName));
    } catch (SQLException e) {
      if (!Transactions.is(e, Transactions.MISSING_COLUMN)) {
        throw e;
      }
      throw Errors.REFUSED.of(
          "the table has no column in which to keep a note; add it with: ALTER TABLE "
              + tx.quoted
              + " ADD description VARCHAR(256)",
          e);
    }
    if (!shape.equals(readShape(tx, storedName))) {
      throw altered(tx);
    }
  }

  /** Outside its strict mode, MySQL clips a value in silence. */
  private static SfnodeException altered(Transaction tx) {
    return Errors.REFUSED.of(
        "it was not stored as it was written; compare the table with: " + definition(tx));
  }

  @Override
  public String address() {
    return commit(false, JdbcCounters::locate);
  }

  /** Spells a plain URL as a Go node does. Any other may hold a password, so it is a digest. */
  private static String locate(Transaction tx) throws SQLException {
    String url = String.valueOf(tx.connection.getMetaData().getURL()).split("\\?", -1)[0];
    Matcher plain = PLAIN_URL.matcher(url.toLowerCase(Locale.ROOT));
    String port = tx.postgres ? ":5432" : ":3306";
    String server =
        plain.matches()
            ? plain.group(1) + (plain.group(2) == null ? port : plain.group(2))
            : Origin.sha256(url);
    String schema = tx.postgres ? tx.connection.getSchema() : null;
    return (tx.postgres ? "postgres://" : "mysql://")
        + (server + "/" + tx.connection.getCatalog())
        + (schema == null || schema.equals("public") ? "" : "?search_path=" + schema)
        + (" " + tx.name);
  }

  @Override
  public void close() {
    transactions.close();
  }

  @Override
  public String toString() {
    return "table " + table;
  }
}
