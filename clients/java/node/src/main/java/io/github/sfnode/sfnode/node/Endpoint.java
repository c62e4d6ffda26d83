package io.github.sfnode.sfnode.node;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.util.Arrays;
import java.util.Comparator;

/** One of the addresses of a host:port. A name with several is as good as a list of them. */
final class Endpoint {
  private static final int MAX_ADDRESSES = 16;

  final String server;

  /** How many addresses the name had when it was last looked up. */
  volatile int addresses = 1;

  /** Picks the address. Numbers that follow each other pick different ones. */
  final int number;

  Endpoint(String server, int number) {
    this.server = server;
    this.number = number;
  }

  /** May block on DNS. The result keeps the name, which TLS and Kerberos need. */
  InetSocketAddress resolve() throws UnknownHostException {
    int colon = server.lastIndexOf(':');
    InetAddress[] all = InetAddress.getAllByName(server.substring(0, colon));
    Arrays.sort(all, Comparator.comparing(InetAddress::getHostAddress)); // DNS rotates them
    addresses = Math.min(all.length, MAX_ADDRESSES);
    return new InetSocketAddress(
        all[number % all.length], Integer.parseInt(server.substring(colon + 1)));
  }
}
