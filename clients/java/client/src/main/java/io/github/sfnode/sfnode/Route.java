package io.github.sfnode.sfnode;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.time.Duration;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.StringJoiner;
import java.util.concurrent.CompletionService;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorCompletionService;
import java.util.concurrent.Future;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * One kind of ID, from whichever daemon gives it. It stays with the daemon that answered last.
 *
 * <p>A slow request is not given up when the next daemon is asked: the first good reply wins. Both
 * began during the call, so either keeps a strict order, and the loser's IDs are only a gap.
 */
final class Route {
  private static final long FIRST_PAUSE_NANOS = MILLISECONDS.toNanos(25);
  private static final int MAX_DOUBLINGS = 5;

  /** How soon a call that is pausing, with no request to be woken by, notices a close. */
  private static final long CLOSE_CHECK_NANOS = MILLISECONDS.toNanos(50);

  private final String path;
  private final Transport transport;
  private final Settings settings;
  private final AtomicReferenceArray<Failure> lastFailures;
  private final Rewinds rewinds = new Rewinds();
  private volatile int preferred;

  Route(String path, Transport transport, Settings settings) {
    this.path = path;
    this.transport = transport;
    this.settings = settings;
    lastFailures = new AtomicReferenceArray<>(settings.daemons.size());
  }

  long fetchOne() {
    return fetch(1)[0];
  }

  /** Returns count IDs, or throws SfnodeException within the timeout. */
  long[] fetch(int count) {
    return finish(new Call<>(path, count, body -> Replies.ids(body, count), rewinds::accept));
  }

  /** The query is empty, or starts with a question mark. */
  String fetchNumber(String query) {
    return finish(new Call<>(path + query, 1, Replies::number, number -> {}));
  }

  private <T> T finish(Call<T> call) {
    try {
      return call.run();
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      transport.checkOpen();
      throw SfnodeException.interrupted();
    } finally {
      call.requests.keySet().forEach(request -> request.cancel(true));
    }
  }

  /** When this changes, IDs that were fetched before must be dropped. */
  int rewindCount() {
    return rewinds.count();
  }

  SfnodeException timedOut() {
    long millis = NANOSECONDS.toMillis(settings.timeoutNanos);
    return explain(Reason.UNAVAILABLE, "no daemon served " + path + " within " + millis + " ms");
  }

  /** Says each trouble once, after the daemons that have it. */
  private SfnodeException explain(Reason reason, String summary) {
    Map<String, StringJoiner> daemonsWith = new LinkedHashMap<>();
    String code = null;
    Throwable cause = null;
    for (int i = 0; i < lastFailures.length(); i++) {
      Failure failure = lastFailures.get(i);
      String what = failure == null ? "no reply" : failure.getMessage();
      daemonsWith
          .computeIfAbsent(what, unused -> new StringJoiner(", "))
          .add(settings.daemons.get(i).toString());
      if (failure != null) {
        code = code != null ? code : failure.code;
        cause = cause != null ? cause : failure.getCause();
      }
    }
    StringJoiner message = new StringJoiner("; ", summary + ": ", "");
    daemonsWith.forEach((what, daemons) -> message.add(daemons + ": " + what));
    return new SfnodeException(reason, code, message.toString(), cause);
  }

  /** How one daemon has fared during one call. Times are nanoseconds since the call began. */
  private static final class Candidate {
    final int daemon;
    int pending;
    int failures;
    long notBefore;
    boolean refused;

    Candidate(int daemon) {
      this.daemon = daemon;
    }
  }

  /** Refuses a reply that is well formed, but must not be used. */
  private interface Check<T> {
    void accept(T reply) throws Failure;
  }

  /** One fetch. Requests run on other threads, since a name lookup heeds no timeout. */
  private final class Call<T> {
    final IdentityHashMap<Future<T>, Candidate> requests = new IdentityHashMap<>();
    private final CompletionService<T> finished = new ExecutorCompletionService<>(transport);
    private final Candidate[] candidates = new Candidate[settings.daemons.size()];
    private final long began = System.nanoTime();
    private final int rewindCount = rewinds.beforeRequest(began);
    private final String target;
    private final int count;
    private final Transport.Reader<T> reader;
    private final Check<T> check;
    private long nextRequestAt;
    private int refusals;

    Call(String target, int count, Transport.Reader<T> reader, Check<T> check) {
      this.target = target;
      this.count = count;
      this.reader = reader;
      this.check = check;
      int first = preferred;
      for (int i = 0; i < candidates.length; i++) {
        candidates[i] = new Candidate((first + i) % candidates.length);
      }
    }

    T run() throws InterruptedException {
      if (Thread.interrupted()) {
        throw new InterruptedException();
      }
      for (long now = 0; now < settings.timeoutNanos; now = elapsed()) {
        transport.checkOpen();
        Candidate next = nextCandidate();
        long due = next == null ? Long.MAX_VALUE : Math.max(nextRequestAt, next.notBefore);
        if (due <= now) {
          ask(next, now);
          continue;
        }
        long wait = Math.min(Math.min(due, settings.timeoutNanos) - now, CLOSE_CHECK_NANOS);
        Future<T> request = finished.poll(wait, NANOSECONDS);
        if (request != null) {
          Candidate candidate = requests.remove(request);
          try {
            T ids = request.get();
            check.accept(ids);
            rewinds.checkNoneSince(rewindCount);
            succeeded(candidate);
            return ids;
          } catch (Failure e) {
            failed(candidate, e);
          } catch (ExecutionException e) {
            failed(candidate, e.getCause());
          }
        }
      }
      throw timedOut();
    }

    private Candidate nextCandidate() {
      // A lone URL may be a load balancer, where a second connection is the failover.
      int maxPending = candidates.length == 1 ? 2 : 1;
      Candidate soonest = null;
      for (Candidate candidate : candidates) {
        if (!candidate.refused
            && candidate.pending < maxPending
            && (soonest == null || candidate.notBefore < soonest.notBefore)) {
          soonest = candidate;
        }
      }
      return soonest;
    }

    private void ask(Candidate candidate, long now) {
      String url = settings.daemons.get(candidate.daemon) + target;
      Duration timeout = Duration.ofNanos(settings.timeoutNanos);
      requests.put(finished.submit(() -> transport.get(url, count, timeout, reader)), candidate);
      candidate.pending++;
      nextRequestAt = now + settings.failoverNanos;
    }

    private void succeeded(Candidate candidate) {
      preferred = candidate.daemon;
      for (int i = 0; i < candidates.length; i++) {
        lastFailures.lazySet(i, null);
      }
    }

    private void failed(Candidate candidate, Throwable error) {
      transport.checkOpen();
      Failure failure =
          error instanceof Failure
              ? (Failure) error
              : new Failure(error.getClass().getName(), null, Duration.ZERO, error);
      if (Failure.REWOUND.equals(failure.code)) {
        String message =
            settings.daemons.get(candidate.daemon) + path + ": " + failure.getMessage();
        rewinds.report(
            new SfnodeException(Reason.REFUSED, failure.code, message, null), System.nanoTime());
        preferred = candidate.daemon; // it is the one that is sure to know
      }
      rewinds.checkNoneSince(rewindCount);
      lastFailures.set(candidate.daemon, failure);
      candidate.pending--;
      nextRequestAt = 0;
      if (failure.isRefusal()) {
        candidate.refused = true;
        if (++refusals == candidates.length) {
          throw explain(Reason.REFUSED, "every daemon refused " + path);
        }
        return;
      }
      long pause = FIRST_PAUSE_NANOS << Math.min(candidate.failures++, MAX_DOUBLINGS);
      long jittered = ThreadLocalRandom.current().nextLong(pause / 2, pause);
      candidate.notBefore = elapsed() + failure.retryAfter.toNanos() + jittered;
    }

    private long elapsed() {
      return System.nanoTime() - began;
    }
  }
}
