package io.github.sfnode.sfnode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.sfnode.sfnode.internal.JsonScanner;
import java.text.ParseException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.stream.LongStream;

/** Reads the daemon's JSON replies, whole or not at all. Unknown fields are passed over. */
final class Replies {
  private Replies() {}

  /** Returns exactly count different, positive IDs, lowest first. */
  static long[] ids(byte[] body, int count) throws ParseException {
    LongStream.Builder found = LongStream.builder();
    readList(body, count, text -> found.add(id(text)));
    long[] ids = found.build().toArray();
    Arrays.sort(ids); // one pass, but for a counter that is spread over several stores
    for (int i = 1; i < count; i++) {
      if (ids[i] == ids[i - 1]) {
        throw new ParseException("want IDs that differ", 0);
      }
    }
    return ids;
  }

  /** Returns the only text in the list of IDs. */
  static String number(byte[] body) throws ParseException {
    StringBuilder number = new StringBuilder();
    readList(body, 1, number::append);
    return number.toString();
  }

  private static void readList(byte[] body, int count, Consumer<String> visit)
      throws ParseException {
    JsonScanner json = new JsonScanner(new String(body, UTF_8));
    List<Integer> lengths = new ArrayList<>();
    try {
      json.document(
          name -> {
            if (name.equals("ids")) {
              lengths.add(json.array(() -> visit.accept(json.string())));
            } else {
              json.value();
            }
          });
    } catch (IllegalArgumentException e) {
      throw new ParseException(e.getMessage(), 0);
    }
    if (!lengths.equals(Collections.singletonList(count))) {
      throw new ParseException("want one list of " + count + " IDs, not lists of " + lengths, 0);
    }
  }

  /** Returns the text fields of a reply, or none if it is not a JSON object. */
  static Map<String, String> problem(byte[] body) {
    JsonScanner json = new JsonScanner(new String(body, UTF_8));
    Map<String, String> fields = new HashMap<>();
    try {
      json.document(
          name -> {
            String value = json.value();
            if (value.startsWith("\"")) {
              fields.put(name, new JsonScanner(value).string());
            }
          });
      return Collections.unmodifiableMap(fields);
    } catch (IllegalArgumentException e) {
      return Collections.emptyMap();
    }
  }

  private static long id(String digits) {
    long id = 0;
    int end = 0;
    while (end < digits.length() && digits.charAt(end) >= '0' && digits.charAt(end) <= '9') {
      id = id * 10 + (digits.charAt(end++) - '0');
    }
    // 19 digits fit in 64 bits, so one of those above 2^63-1 comes out negative.
    if (id <= 0 || end > 19 || end < digits.length() || digits.charAt(0) == '0') {
      throw new IllegalArgumentException("want IDs from 1 to 2^63-1");
    }
    return id;
  }
}
