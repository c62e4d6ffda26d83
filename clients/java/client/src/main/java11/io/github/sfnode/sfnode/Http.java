package io.github.sfnode.sfnode;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.net.http.HttpTimeoutException;
import java.time.Duration;
import java.util.Map;
import javax.net.ssl.SSLContext;

/**
 * HTTP from Java 11 on. Unlike the Java 8 form of this class, it keeps a connection for each of
 * many callers, and drops a connection as soon as its request is given up.
 */
final class Http {
  private final HttpClient client;

  Http(SSLContext sslContext) {
    HttpClient.Builder builder = HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1);
    client = (sslContext == null ? builder : builder.sslContext(sslContext)).build();
  }

  /** The thread keeps none of its maker's thread-local values. */
  static Thread newThread(Runnable task) {
    Thread thread = new Thread(null, task, "sfnode-client", 0, false);
    thread.setDaemon(true);
    return thread;
  }

  Reply get(URI uri, Map<String, String> headers, Duration timeout, int limit)
      throws IOException, InterruptedException {
    HttpRequest.Builder request = HttpRequest.newBuilder(uri).timeout(timeout);
    headers.forEach(request::header);
    try (LimitedBody body = new LimitedBody(limit)) {
      HttpResponse<byte[]> reply = client.send(request.build(), head -> body);
      String retryAfter = reply.headers().firstValue("Retry-After").orElse(null);
      return new Reply(reply.statusCode(), retryAfter, reply.body());
    } catch (HttpTimeoutException e) {
      throw Reply.late(e);
    }
  }

  /** Does nothing: before Java 21, only garbage collection ends an HttpClient. */
  void close() {}
}
