package io.github.sfnode.sfnode;

import java.io.IOException;
import java.net.ConnectException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertificateException;
import java.text.ParseException;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executor;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.RejectedExecutionException;
import javax.net.ssl.SSLContext;

/** A client's threads and connections, and the meaning of one HTTP exchange. */
final class Transport implements Executor {
  private static final int MAX_BYTES_PER_ID = 32;
  private static final int MAX_OTHER_BYTES = 64 << 10;
  private static final int MAX_MESSAGE_LENGTH = 500;

  private final String token;
  private final String clientName;
  private final ExecutorService threads = Executors.newCachedThreadPool(Transport::newThread);

  /** Null once closed: before Java 21, only garbage collection ends an HttpClient. */
  private volatile HttpClient http;

  /** Any argument may be null. */
  Transport(String token, String clientName, SSLContext sslContext) {
    this.token = token;
    this.clientName = clientName;
    HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    http = (sslContext == null ? builder : builder.sslContext(sslContext)).build();
  }

  private static Thread newThread(Runnable task) {
    Thread thread = new Thread(null, task, "sfnode-client", 0, false);
    thread.setDaemon(true);
    return thread;
  }

  /** Runs a task on a thread that {@link #close} interrupts. */
  @Override
  public void execute(Runnable task) {
    try {
      threads.execute(task);
    } catch (RejectedExecutionException e) {
      throw SfnodeException.closed();
    }
  }

  void checkOpen() {
    if (http == null) {
      throw SfnodeException.closed();
    }
  }

  void close() {
    http = null;
    threads.shutdownNow();
  }

  /**
   * Asks one daemon once. Even one ID is asked for as a JSON list, since a bare number that was
   * cut short is still a number. Interrupt the thread to give up.
   */
  long[] get(String url, int count, Duration timeout) throws Failure, InterruptedException {
    HttpClient client = http;
    if (client == null) {
      throw SfnodeException.closed();
    }
    HttpResponse<byte[]> reply;
    try (LimitedBody body = new LimitedBody(MAX_OTHER_BYTES + count * MAX_BYTES_PER_ID)) {
      reply = client.send(request(url, count, timeout), head -> body);
    } catch (IOException | IllegalArgumentException e) { // the latter for a malformed header
      throw broken(e);
    }
    if (reply.statusCode() != 200) {
      throw rejected(reply);
    }
    try {
      return Replies.ids(reply.body(), count);
    } catch (ParseException e) {
      throw new Failure("malformed reply: " + e.getMessage(), null, Duration.ZERO, null);
    }
  }

  private HttpRequest request(String url, int count, Duration timeout) {
    HttpRequest.Builder request =
        HttpRequest.newBuilder(URI.create(url + "?count=" + count))
            .timeout(timeout)
            .header("Cache-Control", "no-cache, no-store"); // a cached ID is a duplicate
    if (token != null) {
      request.header("Authorization", "Bearer " + token);
    }
    if (clientName != null) {
      request.header("X-Sfnode-Client", clientName);
    }
    return request.build();
  }

  private Failure broken(Exception error) {
    String message = error.toString();
    if (error instanceof ConnectException) {
      message = "cannot connect";
    } else if (error instanceof HttpTimeoutException) {
      message = "no reply";
    }
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return new Failure(loggable("certificate not trusted: " + cause), null, null, error);
      }
      if (cause instanceof UnresolvedAddressException) {
        message = "unknown host";
      }
    }
    // The JDK's messages quote malformed replies, which may echo the request.
    boolean holdsToken = token != null && message.contains(token);
    return new Failure(loggable(message), null, Duration.ZERO, holdsToken ? null : error);
  }

  private Failure rejected(HttpResponse<byte[]> reply) {
    int status = reply.statusCode();
    Map<String, String> problem = Replies.problem(reply.body());
    String code = problem.get("code");
    String message = "HTTP " + status;
    if (code != null) {
      code = loggable(code);
      message += " " + code + ": " + problem.getOrDefault("error", "");
    }
    // A daemon sends Retry-After whenever retrying helps. A proxy in between may not.
    boolean passes = code == null && (status >= 500 || status == 408 || status == 429);
    Duration retryAfter =
        reply.headers().firstValue("Retry-After")
            .map(text -> Duration.ofSeconds(text.matches("\\d{1,6}") ? Long.parseLong(text) : 1))
            .orElse(passes ? Duration.ZERO : null);
    return new Failure(loggable(message), code, retryAfter, null);
  }

  private String loggable(String text) {
    String line = (token == null ? text : text.replace(token, "***")).replaceAll("\\p{Cc}|\\R", " ");
    return line.substring(0, Math.min(line.length(), MAX_MESSAGE_LENGTH));
  }
}
