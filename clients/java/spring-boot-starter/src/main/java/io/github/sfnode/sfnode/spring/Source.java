package io.github.sfnode.sfnode.spring;

/** An open node, an open client, or what stands in for them in tests and on laptops. */
interface Source {
  long nextId();

  long nextId(String counter);

  /** The key is null for a format that has none. */
  String nextNumber(String number, String key);

  void close();
}
