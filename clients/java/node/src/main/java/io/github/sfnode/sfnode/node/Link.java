package io.github.sfnode.sfnode.node;

import java.util.Collections;
import java.util.List;
import org.apache.zookeeper.KeeperException;
import org.apache.zookeeper.ZooKeeper;

/** A way to send requests to ZooKeeper. It throws SfnodeException. */
interface Link {
  <T> T call(Connection.Requests<T> requests);

  /**
   * Lets any thread use the node's session. The node's own loop opens the next session, and ends
   * one that is silent, which also ends the calls that wait on it.
   */
  static Link borrowedFrom(Connection connection) {
    return new Link() {
      @Override
      public <T> T call(Connection.Requests<T> requests) {
        Session session = connection.session();
        if (session == null) {
          throw Errors.UNAVAILABLE.of("the node has no session with ZooKeeper");
        }
        try {
          return requests.send(session.zk);
        } catch (KeeperException e) {
          throw session.explain(e);
        } catch (InterruptedException e) {
          Thread.currentThread().interrupt();
          throw Errors.UNAVAILABLE.of("stopped waiting for ZooKeeper at " + session.server, e);
        }
      }
    };
  }

  /** An absent directory is empty. */
  static List<String> children(ZooKeeper zk, String directory)
      throws KeeperException, InterruptedException {
    try {
      return zk.getChildren(directory, false);
    } catch (KeeperException.NoNodeException e) {
      return Collections.emptyList();
    }
  }
}
