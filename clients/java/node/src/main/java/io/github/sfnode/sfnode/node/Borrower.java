package io.github.sfnode.sfnode.node;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.SQLTimeoutException;
import java.util.ArrayDeque;
import java.util.Queue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import javax.sql.DataSource;

/**
 * Takes a few connections from the application's pool, on threads of its own. So no connection is
 * in a caller's transaction, and a wait ends in time whatever the pool's own timeout is.
 */
final class Borrower {
  private static final int MAX_CONNECTIONS = 4;

  /** A wait of this length shows a drained pool. */
  private static final long SLOW = Watch.POLL_EVERY;

  /**
   * How long a connection is then kept. The callers who drain the pool may be waiting for IDs, and
   * a node that queued behind them for each statement would never finish listening.
   */
  private static final long KEEP = Watch.LISTEN + 2 * Watch.POLL_EVERY;

  private final ExecutorService threads = Executors.newCachedThreadPool(Threads.named("jdbc"));
  private final DataSource pool;
  private final Queue<Connection> idle = new ArrayDeque<>();
  private Deadline keepUntil = Deadline.in(0);
  private int waiting;
  private int asked;
  private int lent;
  private long failures;
  private SQLException failure;
  private boolean closed;

  Borrower(DataSource pool) {
    this.pool = pool;
  }

  synchronized Connection borrow(Deadline deadline) throws SQLException, InterruptedException {
    waiting++;
    try {
      for (long before = failures; idle.isEmpty(); ) {
        if (failures > before) {
          throw failure;
        } else if (closed || deadline.passed()) {
          throw new SQLTimeoutException(
              "the DataSource gave no connection in time; its pool may be drained, perhaps by the"
                  + " very threads that wait for IDs");
        } else if (asked < waiting && asked + lent < MAX_CONNECTIONS) {
          asked++;
          threads.execute(this::ask);
        }
        MILLISECONDS.timedWait(this, deadline.left());
      }
      lent++;
      return idle.remove();
    } finally {
      waiting--;
    }
  }

  private void ask() {
    Deadline slow = Deadline.in(SLOW);
    Connection connection = null;
    SQLException error = null;
    try {
      connection = pool.getConnection();
    } catch (SQLException e) {
      error = e;
    } catch (RuntimeException | LinkageError e) {
      error = new SQLException(e);
    }
    synchronized (this) {
      asked--;
      lent++;
      if (connection == null) {
        failure = error == null ? new SQLException("the DataSource gave null") : error;
        failures++;
      } else if (slow.passed()) {
        keepUntil = Deadline.in(KEEP);
      }
    }
    giveBack(connection, connection != null);
  }

  void giveBack(Connection connection, boolean sound) {
    synchronized (this) {
      lent--;
      notifyAll();
      if (sound && !closed && idle.size() < Math.max(waiting, keepUntil.passed() ? 0 : 1)) {
        idle.add(connection);
        return;
      }
    }
    release(connection);
  }

  private static void release(Connection connection) {
    try {
      if (connection != null) {
        connection.close();
      }
    } catch (SQLException expected) {
      // It is broken, and its pool drops it.
    }
  }

  synchronized void close() {
    closed = true;
    notifyAll();
    threads.shutdownNow();
    idle.forEach(Borrower::release);
    idle.clear();
  }
}
