package io.github.sfnode.sfnode;

import java.io.IOException;
import java.net.ConnectException;
import java.net.SocketTimeoutException;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.channels.UnresolvedAddressException;
import java.security.cert.CertificateException;
import java.text.ParseException;
import java.time.Duration;
import java.util.HashMap;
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

  /** Reads the body of a good reply. */
  interface Reader<T> {
    T read(byte[] body) throws ParseException;
  }

  private final Token token;
  private final Map<String, String> headers = new HashMap<>();
  private final ExecutorService threads = Executors.newCachedThreadPool(Http::newThread);

  /** Null once closed, so that garbage collection can end its connections. */
  private volatile Http http;

  /** The name and the context may be null. */
  Transport(Token token, String clientName, SSLContext sslContext) {
    this.token = token;
    headers.put("Cache-Control", "no-cache, no-store"); // a cached ID is a duplicate
    if (clientName != null) {
      headers.put("X-Sfnode-Client", clientName);
    }
    http = new Http(sslContext);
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
    Http client = http;
    http = null;
    threads.shutdownNow();
    if (client != null) {
      client.close();
    }
  }

  /**
   * Asks one daemon once. Even one ID is asked for as a JSON list, since a bare number that was cut
   * short is still a number. Interrupt the thread to give up.
   */
  <T> T get(String url, int count, Duration timeout, Reader<T> reader)
      throws Failure, InterruptedException {
    Http client = http;
    if (client == null) {
      throw SfnodeException.closed();
    }
    String sent = token.current();
    Map<String, String> signed = new HashMap<>(headers);
    if (sent != null) {
      signed.put("Authorization", "Bearer " + sent);
    }
    Reply reply;
    try {
      int limit = MAX_OTHER_BYTES + count * MAX_BYTES_PER_ID;
      String query = (url.contains("?") ? "&count=" : "?count=") + count;
      reply = client.get(URI.create(url + query), signed, timeout, limit);
    } catch (IOException | IllegalArgumentException e) { // the latter for a malformed header
      throw broken(e, sent);
    }
    if (reply.status != 200) {
      throw rejected(reply, sent);
    }
    try {
      return reader.read(reply.body);
    } catch (ParseException e) {
      throw new Failure("malformed reply: " + e.getMessage(), null, Duration.ZERO, null);
    }
  }

  private static Failure broken(Exception error, String sent) {
    String message = error.toString();
    if (error instanceof ConnectException) {
      message = "cannot connect";
    } else if (error instanceof SocketTimeoutException) {
      message = "no reply";
    }
    for (Throwable cause = error; cause != null; cause = cause.getCause()) {
      if (cause instanceof CertificateException) {
        return new Failure(loggable("certificate not trusted: " + cause, sent), null, null, error);
      }
      if (cause instanceof UnresolvedAddressException || cause instanceof UnknownHostException) {
        message = "unknown host";
      }
    }
    // The JDK's messages quote malformed replies, which may echo the request.
    boolean holdsToken = sent != null && message.contains(sent);
    return new Failure(loggable(message, sent), null, Duration.ZERO, holdsToken ? null : error);
  }

  private Failure rejected(Reply reply, String sent) {
    int status = reply.status;
    Map<String, String> problem = Replies.problem(reply.body);
    String code = problem.get("code");
    String message = "HTTP " + status;
    if (code != null) {
      code = loggable(code, sent);
      message += " " + code + ": " + problem.getOrDefault("error", "");
    }
    String fileProblem = status == 401 ? token.fileProblem() : null;
    if (fileProblem != null) {
      message += " (an earlier token was sent, as " + fileProblem + ")";
    }
    // A daemon sends Retry-After whenever retrying helps. A proxy in between may not.
    boolean passes = code == null && (status >= 500 || status == 408 || status == 429);
    Duration retryAfter = passes ? Duration.ZERO : null;
    if (reply.retryAfter != null) {
      boolean isSeconds = reply.retryAfter.matches("\\d{1,6}");
      retryAfter = Duration.ofSeconds(isSeconds ? Long.parseLong(reply.retryAfter) : 1);
    }
    return new Failure(loggable(message, sent), code, retryAfter, null);
  }

  private static String loggable(String text, String sent) {
    String line = (sent == null ? text : text.replace(sent, "***")).replaceAll("\\p{Cc}|\\R", " ");
    return line.substring(0, Math.min(line.length(), MAX_MESSAGE_LENGTH));
  }
}
