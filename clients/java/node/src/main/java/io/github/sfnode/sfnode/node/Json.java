package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.sfnode.sfnode.internal.JsonScanner;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.StringJoiner;
import java.util.TreeMap;

/**
 * A JSON object, so that the node needs no library for its small records. As in Go, names match in
 * any letter case, and null is absent. Bad text or a wrong type is an IllegalArgumentException.
 */
final class Json {
  /** The values as JSON text, which is checked. */
  private final Map<String, String> fields = new TreeMap<>(String.CASE_INSENSITIVE_ORDER);

  /** In the order of writing. */
  private final List<String> names = new ArrayList<>();

  static Json parse(byte[] data) {
    return parse(data == null ? "" : new String(data, UTF_8));
  }

  static Json parse(String text) {
    Json object = new Json();
    JsonScanner scanner = new JsonScanner(text);
    scanner.document(name -> object.putText(name, scanner.value()));
    return object;
  }

  Json put(String name, long value) {
    return putText(name, Long.toString(value));
  }

  Json put(String name, String value) {
    return putText(name, quote(value));
  }

  Json put(String name, Json value) {
    return putText(name, value.toString());
  }

  /** Leaves out a value of 0, as Go does. */
  Json putIfSet(String name, long value) {
    return value == 0 ? this : put(name, value);
  }

  Json putIfSet(String name, boolean value) {
    return value ? putText(name, "true") : this;
  }

  Json putPairsIfSet(String name, List<long[]> pairs) {
    StringJoiner array = new StringJoiner(",", "[", "]");
    pairs.forEach(pair -> array.add("[" + pair[0] + "," + pair[1] + "]"));
    return pairs.isEmpty() ? this : putText(name, array.toString());
  }

  Json putIfSet(String name, String value) {
    return value.isEmpty() ? this : put(name, value);
  }

  Json putIfSet(String name, List<Json> values) {
    StringJoiner array = new StringJoiner(",", "[", "]");
    values.forEach(value -> array.add(value.toString()));
    return values.isEmpty() ? this : putText(name, array.toString());
  }

  private Json putText(String name, String value) {
    if (!value.equals("null") && fields.put(name, value) == null) {
      names.add(name);
    }
    return this;
  }

  boolean has(String name) {
    return fields.containsKey(name);
  }

  long number(String name, long absent) {
    try {
      return has(name) ? Long.parseLong(fields.get(name)) : absent;
    } catch (NumberFormatException e) {
      throw new IllegalArgumentException("its " + quote(name) + " is not a whole number", e);
    }
  }

  boolean flag(String name) {
    String value = fields.getOrDefault(name, "false");
    Options.require(value.matches("true|false"), "its " + quote(name) + " is not true or false");
    return value.equals("true");
  }

  List<long[]> pairs(String name) {
    List<long[]> pairs = new ArrayList<>();
    JsonScanner scanner = new JsonScanner(fields.getOrDefault(name, "[]"));
    scanner.array(
        () -> {
          List<Long> pair = new ArrayList<>();
          scanner.array(() -> pair.add(Long.valueOf(scanner.value())));
          Options.require(pair.size() == 2, "its " + quote(name) + " are not pairs");
          pairs.add(new long[] {pair.get(0), pair.get(1)});
        });
    return pairs;
  }

  String string(String name) {
    String value = fields.getOrDefault(name, "\"\"");
    if (!value.startsWith("\"")) {
      throw new IllegalArgumentException("its " + quote(name) + " is not a string");
    }
    return new JsonScanner(value).string();
  }

  Json object(String name) {
    return parse(fields.getOrDefault(name, "{}"));
  }

  List<Json> objects(String name) {
    List<Json> objects = new ArrayList<>();
    JsonScanner scanner = new JsonScanner(fields.getOrDefault(name, "[]"));
    scanner.array(() -> objects.add(parse(scanner.value())));
    return objects;
  }

  byte[] bytes() {
    return toString().getBytes(UTF_8);
  }

  @Override
  public String toString() {
    StringJoiner text = new StringJoiner(",", "{", "}");
    names.forEach(name -> text.add(quote(name) + ":" + fields.get(name)));
    return text.toString();
  }

  /** Also keeps a user's text on one line of a log. */
  static String quote(String value) {
    StringBuilder quoted = new StringBuilder("\"");
    for (int i = 0; i < value.length(); i++) {
      char c = value.charAt(i);
      if (Character.isISOControl(c) || c == 0x2028 || c == 0x2029) {
        quoted.append(String.format(Locale.ROOT, "\\u%04x", (int) c));
      } else {
        quoted.append(c == '"' || c == '\\' ? "\\" : "").append(c);
      }
    }
    return quoted.append('"').toString();
  }
}
