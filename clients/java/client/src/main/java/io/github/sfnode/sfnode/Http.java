package io.github.sfnode.sfnode;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import javax.net.ssl.HttpsURLConnection;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLSocketFactory;

/** HTTP on Java 8. The jar holds another form of this class for Java 11 and later. */
final class Http {
  /** An HttpURLConnection ignores interrupts, so the thread that can be interrupted only waits. */
  private final ExecutorService readers = Executors.newCachedThreadPool(Http::newThread);

  /** One for all requests, since a connection is reused only with the factory that made it. */
  private final SSLSocketFactory sockets;

  /** A null context stands for the JVM's. */
  Http(SSLContext sslContext) {
    sockets = sslContext == null ? null : sslContext.getSocketFactory();
  }

  static Thread newThread(Runnable task) {
    Thread thread = new Thread(task, "sfnode-client");
    thread.setDaemon(true);
    return thread;
  }

  /** Follows no redirect, and reads at most limit bytes. Interrupt the thread to give up. */
  Reply get(URI uri, Map<String, String> headers, Duration timeout, int limit)
      throws IOException, InterruptedException {
    HttpURLConnection connection = (HttpURLConnection) uri.toURL().openConnection();
    if (sockets != null && connection instanceof HttpsURLConnection) {
      ((HttpsURLConnection) connection).setSSLSocketFactory(sockets);
    }
    connection.setInstanceFollowRedirects(false);
    connection.setUseCaches(false);
    connection.setConnectTimeout((int) timeout.toMillis());
    connection.setReadTimeout((int) timeout.toMillis());
    connection.setRequestProperty("Accept", "application/json");
    headers.forEach(connection::setRequestProperty);

    Future<Reply> reply = readers.submit(() -> read(connection, limit));
    try {
      return reply.get();
    } catch (InterruptedException e) {
      reply.cancel(true);
      // In the middle of a body, this waits for the next bytes or for the timeout.
      connection.disconnect();
      throw e;
    } catch (ExecutionException e) {
      connection.disconnect();
      throw e.getCause() instanceof IOException
          ? (IOException) e.getCause()
          : new IOException(e.getCause());
    }
  }

  void close() {
    readers.shutdownNow();
  }

  private static Reply read(HttpURLConnection connection, int limit) throws IOException {
    connection.connect();
    stopIfGivenUp();
    int status = connection.getResponseCode();
    if (status < 0) {
      throw new IOException("the reply is not HTTP");
    }
    ByteArrayOutputStream body = new ByteArrayOutputStream();
    try (InputStream in =
        status < 400 ? connection.getInputStream() : connection.getErrorStream()) {
      byte[] piece = new byte[8192];
      for (int length; in != null && (length = in.read(piece)) >= 0; ) {
        if (length > limit - body.size()) {
          throw Reply.longerThan(limit);
        }
        body.write(piece, 0, length);
        stopIfGivenUp();
      }
    }
    if (body.size() < connection.getContentLengthLong()) {
      throw new EOFException("the reply was cut short");
    }
    return new Reply(status, connection.getHeaderField("Retry-After"), body.toByteArray());
  }

  private static void stopIfGivenUp() throws InterruptedIOException {
    if (Thread.currentThread().isInterrupted()) {
      throw new InterruptedIOException("the request was given up");
    }
  }
}
