package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.SfnodeException.Reason;
import io.github.sfnode.sfnode.node.SfnodeNode;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.Supplier;
import org.apache.commons.logging.Log;
import org.apache.commons.logging.LogFactory;

/** Opens and closes the application's {@link Source}. While none is open, calls are told why. */
final class Issuer {
  private static final Log LOG = LogFactory.getLog(Issuer.class);

  /** How long a start in the background waits for the first try, which finds a wrong setting. */
  private static final long FIRST_TRY_MILLIS = 2000;

  private static final long RETRY_MILLIS = 2000;

  final Mode mode;
  final Tally tally = new Tally();
  private final Supplier<Source> opener;
  private final boolean background;
  private volatile Source source;
  private volatile SfnodeException absence = unavailable("the application is not running yet");
  private Thread joiner;

  /** Set once the application holds the node or client itself, which then cannot be replaced. */
  private boolean lent;

  Issuer(Mode mode, Supplier<Source> opener, boolean background) {
    this.mode = mode;
    this.opener = opener;
    this.background = background;
  }

  private static SfnodeException unavailable(String why) {
    return new SfnodeException(Reason.UNAVAILABLE, "unavailable", "no IDs yet: " + why, null);
  }

  Source source() {
    Source open = source;
    if (open == null) {
      mode.require();
      SfnodeException why = absence;
      throw new SfnodeException(why.reason(), why.code().orElse(null), why.getMessage(), why);
    }
    return open;
  }

  Optional<SfnodeNode> node() {
    Source open = source;
    return open instanceof NodeSource ? Optional.of(((NodeSource) open).node) : Optional.empty();
  }

  synchronized void open() {
    if (source != null || joiner != null) {
      return;
    }
    if (background) {
      openInBackground();
    } else {
      source = openUnlessStopped();
    }
  }

  /** Spring's own shutdown hook waits for start-up to end, so SIGTERM needs another. */
  private Source openUnlessStopped() {
    Thread hook = new Thread(Thread.currentThread()::interrupt, "sfnode-stop-joining");
    Runtime.getRuntime().addShutdownHook(hook);
    try {
      return opener.get();
    } finally {
      try {
        Runtime.getRuntime().removeShutdownHook(hook);
      } catch (IllegalStateException stopping) {
        Thread.interrupted(); // it has done its job, and must not disturb the closing beans
      }
    }
  }

  private void openInBackground() {
    absence = unavailable("the node is joining its cluster");
    CompletableFuture<Void> firstTry = new CompletableFuture<>();
    joiner = new Thread(() -> keepTrying(firstTry), "sfnode-join");
    joiner.setDaemon(true);
    joiner.start();
    try {
      firstTry.get(FIRST_TRY_MILLIS, TimeUnit.MILLISECONDS);
    } catch (ExecutionException e) {
      throw (RuntimeException) e.getCause();
    } catch (TimeoutException e) {
      LOG.info("Starting without IDs. The application is not ready until the node has joined.");
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void keepTrying(CompletableFuture<Void> firstTry) {
    while (source == null && !Thread.currentThread().isInterrupted()) {
      try {
        source = opener.get();
      } catch (RuntimeException e) {
        if (!(e instanceof SfnodeException) && firstTry.completeExceptionally(e)) {
          LOG.error("The node cannot join", e);
          absence = unavailable(e.getMessage());
          return;
        }
        SfnodeException previous = absence;
        absence = unavailable(e.getMessage());
        if (!absence.getMessage().equals(previous.getMessage())) {
          LOG.warn(absence.getMessage() + ". The node keeps trying.");
        }
      }
      firstTry.complete(null);
      try {
        Thread.sleep(source == null ? RETRY_MILLIS : 0);
      } catch (InterruptedException closing) {
        return;
      }
    }
  }

  /** Returns the open source, for an application that injects the node or the client. */
  synchronized Source lend() {
    if (background) {
      throw new IllegalStateException(
          "with sfnode.node.startup=background there is no SfnodeNode at start-up; inject SfnodeIds or SfnodeCounters");
    }
    open();
    lent = true;
    return source;
  }

  /** Every copy of a snapshot would go on with the same worker ID, and the same buffered IDs. */
  synchronized void closeForSnapshot() {
    if (lent) {
      throw Snapshots.refusal();
    }
    close(unavailable("the application waits for its restore from a snapshot"));
  }

  void close() {
    close(new SfnodeException(Reason.CLOSED, null, "the application has stopped", null));
  }

  private synchronized void close(SfnodeException why) {
    boolean interrupted = false;
    while (joiner != null && joiner.isAlive()) {
      joiner.interrupt();
      try {
        joiner.join();
      } catch (InterruptedException e) {
        interrupted = true;
      }
    }
    joiner = null;
    absence = why;
    Source open = source;
    source = null;
    if (open != null) {
      open.close();
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
