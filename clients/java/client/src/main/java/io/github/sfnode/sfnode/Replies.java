package io.github.sfnode.sfnode;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.text.ParseException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.regex.Pattern;

/** Reads the daemon's two JSON replies, whole or not at all. Unknown fields are passed over. */
final class Replies {
  private static final int MAX_DEPTH = 16;
  private static final Pattern LITERAL =
      Pattern.compile("true|false|null|-?(0|[1-9]\\d*)(\\.\\d+)?([eE][-+]?\\d+)?");

  private final byte[] text;
  private int at;

  private Replies(byte[] text) {
    this.text = text;
  }

  /** Returns exactly count different, positive IDs, lowest first. */
  static long[] ids(byte[] body, int count) throws ParseException {
    Replies json = new Replies(body);
    return json.list(() -> json.idList(count));
  }

  /** Returns the only text in the list of IDs. */
  static String number(byte[] body) throws ParseException {
    Replies json = new Replies(body);
    return json.list(
        () -> {
          json.expect('[');
          String number = json.string();
          json.expect(']');
          return number;
        });
  }

  private interface ListReader<T> {
    T read() throws ParseException;
  }

  private <T> T list(ListReader<T> reader) throws ParseException {
    T ids = null;
    expect('{');
    do {
      if (!key().equals("ids")) {
        skipValue(0);
      } else if (ids == null) {
        ids = reader.read();
      } else {
        throw wanted("one list of IDs");
      }
    } while (accept(','));
    expectEnd();
    if (ids == null) {
      throw wanted("a list of IDs");
    }
    return ids;
  }

  /** Returns the text fields of an error reply, or none if it is not a JSON object. */
  static Map<String, String> problem(byte[] body) {
    Replies json = new Replies(body);
    Map<String, String> fields = new HashMap<>();
    try {
      json.expect('{');
      do {
        String key = json.key();
        if (json.peek() == '"') {
          fields.put(key, json.string());
        } else {
          json.skipValue(0);
        }
      } while (json.accept(','));
      json.expectEnd();
      return Collections.unmodifiableMap(fields);
    } catch (ParseException e) {
      return Collections.emptyMap();
    }
  }

  private long[] idList(int count) throws ParseException {
    long[] ids = new long[count];
    for (int i = 0; i < count; i++) {
      expect(i == 0 ? '[' : ',');
      ids[i] = id();
    }
    expect(']');
    Arrays.sort(ids); // one pass, but for a counter that is spread over several stores
    for (int i = 1; i < count; i++) {
      if (ids[i] == ids[i - 1]) {
        throw wanted("IDs that differ");
      }
    }
    return ids;
  }

  private long id() throws ParseException {
    expect('"');
    int start = at;
    int end = start;
    long id = 0;
    while (end < text.length && text[end] >= '0' && text[end] <= '9') {
      id = id * 10 + (text[end++] - '0');
    }
    at = end;
    // 19 digits fit in 64 bits, so one of those above 2^63-1 comes out negative.
    if (id <= 0 || end - start > 19 || text[start] == '0' || next() != '"') {
      throw wanted("an ID from 1 to 2^63-1");
    }
    return id;
  }

  private String key() throws ParseException {
    String key = string();
    expect(':');
    return key;
  }

  private String string() throws ParseException {
    expect('"');
    StringBuilder value = new StringBuilder();
    for (int start = at; ; ) {
      int c = next();
      if (c == '"' || c == '\\') {
        value.append(new String(text, start, at - 1 - start, UTF_8));
        if (c == '"') {
          return value.toString();
        }
        value.append(escaped());
        start = at;
      }
    }
  }

  private char escaped() throws ParseException {
    int c = next();
    int simple = "\"\\/bfnrt".indexOf(c);
    if (simple >= 0) {
      return "\"\\/\b\f\n\r\t".charAt(simple);
    }
    int unit = 0;
    for (int i = 0; i < 4; i++) {
      int digit = Character.digit(next(), 16);
      if (c != 'u' || digit < 0) {
        throw wanted("a valid escape");
      }
      unit = unit << 4 | digit;
    }
    return (char) unit;
  }

  private void skipValue(int depth) throws ParseException {
    if (depth > MAX_DEPTH) {
      throw wanted("less nesting");
    } else if (peek() == '"') {
      string();
    } else if (accept('{')) {
      skipMembers('}', depth);
    } else if (accept('[')) {
      skipMembers(']', depth);
    } else {
      int start = at;
      while (at < text.length && ",]} \t\r\n".indexOf(text[at]) < 0) {
        at++;
      }
      if (!LITERAL.matcher(new String(text, start, at - start, UTF_8)).matches()) {
        throw wanted("a value");
      }
    }
  }

  private void skipMembers(char closing, int depth) throws ParseException {
    if (accept(closing)) {
      return;
    }
    do {
      if (closing == '}') {
        key();
      }
      skipValue(depth + 1);
    } while (accept(','));
    expect(closing);
  }

  private void expectEnd() throws ParseException {
    expect('}');
    if (peek() >= 0) {
      throw wanted("the end");
    }
  }

  private void expect(char c) throws ParseException {
    if (!accept(c)) {
      throw wanted("'" + c + "'");
    }
  }

  private boolean accept(char c) {
    if (peek() != c) {
      return false;
    }
    at++;
    return true;
  }

  /** Passes white space and returns the byte after it, or -1 at the end. */
  private int peek() {
    for (; at < text.length; at++) {
      int c = text[at] & 0xff;
      if (c != ' ' && c != '\n' && c != '\r' && c != '\t') {
        return c;
      }
    }
    return -1;
  }

  private int next() throws ParseException {
    if (at == text.length) {
      throw wanted("more");
    }
    return text[at++] & 0xff;
  }

  private ParseException wanted(String what) {
    return new ParseException("want " + what + " at byte " + at + " of " + text.length, at);
  }
}
