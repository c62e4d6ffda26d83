package io.github.sfnode.sfnode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.LongStream;

/** A server for the replies that a real daemon cannot be made to give. */
final class StubDaemon implements AutoCloseable {
  /** Returns the bytes to send. The connection stays open unless they end with HANG_UP. */
  interface Script {
    String reply(int count) throws InterruptedException;
  }

  static final String HANG_UP = "<hang up>";

  final List<String> requests = new CopyOnWriteArrayList<>();
  final AtomicInteger connections = new AtomicInteger();
  final AtomicLong issued = new AtomicLong();
  volatile Script script = this::issue;

  private final ServerSocket listener =
      new ServerSocket(0, 128, InetAddress.getByAddress(new byte[] {127, 0, 0, 1}));
  private final List<Socket> sockets = new CopyOnWriteArrayList<>();

  StubDaemon() throws IOException {
    background(this::accept);
  }

  String url() {
    return "http://127.0.0.1:" + listener.getLocalPort();
  }

  /** Replies as a daemon would, with IDs that count from 1. */
  String issue(int count) {
    long first = issued.getAndAdd(count) + 1;
    return reply(
        200,
        LongStream.range(first, first + count)
            .mapToObj(Long::toString)
            .collect(joining("\",\"", "{\"ids\":[\"", "\"]}\n")));
  }

  static String problem(int status, String code, String... headers) {
    return reply(status, "{\"code\":\"" + code + "\",\"error\":\"it is " + code + "\"}", headers);
  }

  static String reply(int status, String body, String... headers) {
    StringBuilder text = new StringBuilder("HTTP/1.1 " + status + " Stub\r\n");
    for (String header : headers) {
      text.append(header).append("\r\n");
    }
    return text + "Content-Length: " + body.getBytes(UTF_8).length + "\r\n\r\n" + body;
  }

  @Override
  public void close() throws IOException {
    listener.close();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private void accept() {
    try {
      while (true) {
        Socket socket = listener.accept();
        sockets.add(socket);
        connections.incrementAndGet();
        background(() -> serve(socket));
      }
    } catch (IOException closed) {
      // The test is over.
    }
  }

  private void serve(Socket accepted) {
    try (Socket socket = accepted) {
      BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      for (String first = in.readLine(); first != null; first = in.readLine()) {
        Script present = script;
        StringBuilder request = new StringBuilder(first + "\n");
        for (String line = in.readLine(); line != null && !line.isEmpty(); line = in.readLine()) {
          request.append(line).append('\n');
        }
        requests.add(request.toString());
        String reply = present.reply(Integer.parseInt(first.replaceAll(".*count=| HTTP.*", "")));
        socket.getOutputStream().write(reply.replace(HANG_UP, "").getBytes(UTF_8));
        if (reply.endsWith(HANG_UP)) {
          return;
        }
      }
    } catch (IOException | InterruptedException gone) {
      // The client gave up, as many tests mean it to.
    } finally {
      connections.decrementAndGet();
    }
  }

  private static void background(Runnable task) {
    Thread thread = new Thread(task, "stub");
    thread.setDaemon(true);
    thread.start();
  }
}
