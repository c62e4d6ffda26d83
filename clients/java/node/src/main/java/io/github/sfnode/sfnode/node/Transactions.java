package io.github.sfnode.sfnode.node;

import io.github.sfnode.sfnode.SfnodeException;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.SQLFeatureNotSupportedException;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.ThreadLocalRandom;
import java.util.regex.Pattern;
import javax.sql.DataSource;

/** Durable transactions on one table of MySQL, MariaDB or PostgreSQL, as in Go's store/sql. */
final class Transactions {
  static final String DUPLICATE = "1062|23505";
  static final String MISSING_TABLE = "1146|42P01";
  static final String MISSING_COLUMN = "1054|42703";

  /** MySQL's answer to a comparison with text that the column's character set lacks. */
  static final String FOREIGN_TEXT = "1267|3988";

  private static final String LOST_RACE = "1020|1213|3101|40001|40P01";
  private static final String READ_ONLY = "1290|1792|1836|25006";

  /** Wrong credentials, rights, schemas and values. All else is an outage. */
  private static final String NEEDS_PERSON =
      "1044|1045|1130|1698|1820|1862|3118|4151|1524|3159|1142|1143|1227|1046|1049|1054|1264|1267"
          + "|1364|1366|1406|3988|1048|1452|3819|4025|23502|23503|23514|(22|28|3D|3F|42)...";

  /** Is short enough for a waiting caller to learn the cause. */
  private static final long POOL_TIMEOUT = 3000;

  private static final Pattern TABLE_NAME = Pattern.compile("[A-Za-z_][A-Za-z0-9_]{0,62}");

  private static final String MYSQL_CHECK =
      "SELECT CASE WHEN CAST(@@global.read_only AS CHAR) NOT IN ('0', 'OFF') THEN 'read-only'"
          + " WHEN COALESCE(engine, '') <> 'InnoDB'"
          + " THEN CONCAT('its engine is ', COALESCE(engine, 'unknown'), '; want InnoDB')"
          + " WHEN @@innodb_flush_log_at_trx_commit = 0"
          + " THEN 'innodb_flush_log_at_trx_commit is 0; want 1' ELSE '' END"
          + " FROM information_schema.tables WHERE table_schema = DATABASE() AND table_name = ?";

  /**
   * It also makes the commit wait for the disk and a standby, and frees a frozen client's locks.
   */
  private static final String POSTGRES_CHECK =
      "SELECT CASE WHEN relkind NOT IN ('r', 'p') THEN 'it is not a plain table'"
          + " WHEN relpersistence <> 'p' THEN 'it is unlogged or temporary; want a logged table'"
          + " ELSE '' END FROM pg_catalog.pg_class,"
          + " set_config('idle_in_transaction_session_timeout', '10s', true) AS idle,"
          + " set_config('synchronous_commit', CASE current_setting('synchronous_commit')"
          + " WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true) AS sync"
          + " WHERE oid = to_regclass(?) AND idle <> '' AND sync <> ''";

  /** The statements of one transaction. */
  interface Work<T> {
    T run(Transaction transaction) throws SQLException;
  }

  /** A connection, and how its server spells the table. */
  final class Transaction {
    final Connection connection;
    final boolean postgres;
    final String name;
    final String quoted;

    private Transaction(Connection connection) throws SQLException {
      this.connection = connection;
      String product = connection.getMetaData().getDatabaseProductName();
      postgres = product.equals("PostgreSQL");
      if (!postgres && !product.equals("MySQL") && !product.equals("MariaDB")) {
        throw Errors.REFUSED.of(
            "the DataSource leads to " + product + "; want MySQL, MariaDB or PostgreSQL");
      }
      name = postgres ? table.toLowerCase(Locale.ROOT) : table;
      quoted = postgres ? '"' + name + '"' : '`' + name + '`';
    }

    /** Returns the rows, if any, as text: max_id may be unsigned, a decimal or NULL. */
    List<String[]> run(String sql, String... texts) throws SQLException {
      List<String[]> rows = new ArrayList<>();
      try (PreparedStatement statement = connection.prepareStatement(sql)) {
        for (int i = 0; i < texts.length; i++) {
          statement.setString(i + 1, texts[i]);
        }
        try (ResultSet result = statement.execute() ? statement.getResultSet() : null) {
          while (result != null && result.next()) {
            String[] row = new String[result.getMetaData().getColumnCount()];
            for (int i = 0; i < row.length; i++) {
              row[i] = result.getString(i + 1);
            }
            rows.add(row);
          }
        }
      }
      return rows;
    }

    /** Runs before every write, as a restart or a failover may bring other settings. */
    private void checkDurable() throws SQLException {
      String check = postgres ? POSTGRES_CHECK : MYSQL_CHECK;
      List<String[]> flaws = run(check, name);
      if (flaws.isEmpty()) {
        // The catalogue also hides a table that is forbidden. Reading it tells which.
        run("SELECT 1 FROM " + quoted + " WHERE 1 = 0");
        flaws = run(check, name);
      }
      String flaw = flaws.isEmpty() ? "the server does not list it" : flaws.get(0)[0];
      if (flaw.equals("read-only")) {
        throw new SQLException("the server is read-only", "25006");
      } else if (!flaw.isEmpty()) {
        throw Errors.REFUSED.of("the table can lose or mix up writes, and so repeat IDs: " + flaw);
      }
    }
  }

  private final Borrower borrower;
  private final String table;

  /** Is null until the server has been asked. */
  private volatile Boolean galera;

  Transactions(DataSource pool, String table) {
    borrower = new Borrower(pool);
    this.table = table;
  }

  static String checkTable(String table) {
    Options.require(
        TABLE_NAME.matcher(table).matches(),
        "a table's name has 1 to 63 ASCII letters, digits and underscores, and starts with no digit");
    return table;
  }

  /** Repeats a transaction that the server has undone in favour of another. */
  <T> T commit(boolean writesRows, Work<T> work) throws SQLException {
    Deadline deadline = Deadline.in(CounterStore.CALL_TIMEOUT);
    try {
      while (true) {
        try {
          return commitOn(borrower.borrow(deadline.atMost(POOL_TIMEOUT)), writesRows, work);
        } catch (SQLException e) {
          if (!is(e, LOST_RACE) || deadline.passed()) {
            throw e;
          }
          Thread.sleep(ThreadLocalRandom.current().nextInt(20));
        }
      }
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw Counters.closed();
    }
  }

  /** Leaves the connection's settings as it found them, since not every pool resets them. */
  private <T> T commitOn(Connection connection, boolean writesRows, Work<T> work)
      throws SQLException {
    boolean sound = false;
    try {
      boolean autoCommit = connection.getAutoCommit();
      int timeout = limit(connection, CounterStore.CALL_TIMEOUT);
      connection.setAutoCommit(false);
      try {
        T result = work.run(begin(connection, writesRows));
        connection.commit();
        sound = true;
        return result;
      } catch (SQLException e) {
        if (is(e, READ_ONLY)) {
          connection.abort(Runnable::run); // a new connection may lead to the new primary
        }
        throw e;
      } finally {
        sound = restore(connection, sound, autoCommit, timeout);
      }
    } finally {
      borrower.giveBack(connection, sound);
    }
  }

  private Transaction begin(Connection connection, boolean writesRows) throws SQLException {
    Transaction transaction = new Transaction(connection);
    if (transaction.postgres) {
      connection.rollback(); // the pool's own statements may have begun a transaction
      // At the higher levels, a writer that has waited for a row fails.
      transaction.run("SET TRANSACTION ISOLATION LEVEL READ COMMITTED");
    } else {
      if (galera == null) {
        List<String[]> rows = transaction.run("SHOW VARIABLES LIKE 'wsrep_on'");
        galera = !rows.isEmpty() && "ON".equals(rows.get(0)[1]);
      }
      if (galera) {
        transaction.run("SET wsrep_sync_wait = @@wsrep_sync_wait | 1");
      }
    }
    if (writesRows) {
      transaction.checkDurable();
    }
    if (!transaction.postgres) {
      connection.rollback(); // the snapshot must not be older than the lock on the row
    }
    return transaction;
  }

  private static boolean restore(
      Connection connection, boolean committed, boolean autoCommit, int timeout) {
    try {
      if (!committed) {
        connection.rollback();
      }
      connection.setAutoCommit(autoCommit);
      limit(connection, timeout);
      return true;
    } catch (SQLException e) {
      return false;
    }
  }

  /** Bounds the wait for a frozen server or a locked row. Returns the bound that was in force. */
  private static int limit(Connection connection, int millis) throws SQLException {
    try {
      int before = connection.getNetworkTimeout();
      connection.setNetworkTimeout(Runnable::run, millis);
      return before;
    } catch (SQLFeatureNotSupportedException e) {
      return 0;
    }
  }

  /** The codes are MySQL's numbers and PostgreSQL's states. */
  static boolean is(SQLException error, String codes) {
    int number = error.getErrorCode();
    return String.valueOf(number > 0 ? Integer.toString(number) : error.getSQLState())
        .matches(codes);
  }

  static SfnodeException explain(SQLException error) {
    return (is(error, NEEDS_PERSON) ? Errors.REFUSED : Errors.UNAVAILABLE)
        .of(error.getMessage(), error);
  }

  void close() {
    borrower.close();
  }
}
