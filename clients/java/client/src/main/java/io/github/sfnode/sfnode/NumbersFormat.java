package io.github.sfnode.sfnode;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.github.sfnode.sfnode.SfnodeException.Reason;
import java.time.Instant;
import java.time.LocalDateTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.time.temporal.ChronoUnit;
import java.util.HashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.function.UnaryOperator;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A format such as {@code ORD{yyyyMMdd}-{n:6}}, with its zone. It is immutable.
 *
 * <p>Each text around {@code {n}} has a counter of its own. So the date is the reset, and no clock
 * or zone can repeat a number.
 */
public final class NumbersFormat {
  private static final int MAX_KEY_LENGTH = 64;
  private static final String KEY = "{key}";
  private static final String FIELD = "(?:yyyy|yy|MM|dd|HH)";
  private static final ChronoUnit[] UNITS = {
    ChronoUnit.FOREVER, ChronoUnit.YEARS, ChronoUnit.MONTHS, ChronoUnit.DAYS, ChronoUnit.HOURS
  };
  private static final Pattern PLACEHOLDER = Pattern.compile("\\{[^{}]*\\}");
  private static final Pattern COUNT = Pattern.compile("\\{n(?::([1-9]|1[0-8]))?\\}");
  private static final Pattern DATE_FIELD = Pattern.compile(FIELD);
  private static final Pattern DATE =
      Pattern.compile("\\{" + FIELD + "(?:[-/._ ]?" + FIELD + ")*\\}");
  private static final Pattern UNCLEAN = Pattern.compile("\\p{Cc}|\\A\\p{Z}|\\p{Z}\\z");
  private static final Pattern UPPER_CASE = Pattern.compile("[A-Z]+");
  private static final Pattern JOINED =
      Pattern.compile("\\{key\\}[0-9]*\\{n\\}|\\{n\\}[0-9]*\\{key\\}");

  /** Collations take é for e and ß for ss, but these characters only for their other case. */
  private static final Pattern VALID_KEY =
      Pattern.compile("(?! )[ -z|~\\x{4E00}-\\x{9FFF}]{1," + MAX_KEY_LENGTH + "}(?<! )");

  private final String text;
  private final ZoneId zone;
  private final ChronoUnit unit;
  private final String before;
  private final String after;
  private final int width;

  private NumbersFormat(String text, ZoneId zone) {
    this.text = text;
    unit = finestUnit();
    require(
        UTF_8.newEncoder().canEncode(text) && !UNCLEAN.matcher(text).find(),
        "is not valid Unicode, has a control character, or starts or ends with white space");
    String literal = PLACEHOLDER.matcher(text).replaceAll("");
    require(
        !literal.contains("{") && !literal.contains("}"),
        "has a brace that belongs to no placeholder");
    Matcher count = COUNT.matcher(text);
    require(
        count.find()
            && COUNT.split(text, -1).length == 2
            && text.indexOf(KEY) == text.lastIndexOf(KEY),
        "must have exactly one {n}, and at most one {key}");
    require(
        zone != null || !hasDate(),
        "has a date, so it needs a named zone, such as Asia/Shanghai or UTC");
    this.zone = hasDate() ? zone : ZoneOffset.UTC;
    before = text.substring(0, count.start());
    after = text.substring(count.end());
    width = count.group(1) == null ? 0 : Integer.parseInt(count.group(1));
  }

  /**
   * Checks a format.
   *
   * @param format text with {@code {n}} or {@code {n:6}}, and perhaps {@code {key}} and a date such
   *     as {@code {yyyyMMdd}}
   * @param zone the zone of the date; may be null if the format has none
   * @return the format
   * @throws IllegalArgumentException if it is no format, or could give one text twice
   */
  public static NumbersFormat parse(String format, ZoneId zone) {
    NumbersFormat parsed = new NumbersFormat(Objects.requireNonNull(format, "format"), zone);
    Series sample = new Series(parsed, parsed.periodAt(Instant.EPOCH), KEY);
    parsed.require(
        !JOINED.matcher(sample.before + "{n}" + sample.after).find(),
        "could give one text for two keys, as a1 with 1 and a with 11; put a character such as -"
            + " between {key} and {n}");
    int excess =
        sample.counter.codePointCount(0, sample.counter.length())
            + (parsed.hasKey() ? MAX_KEY_LENGTH - KEY.length() : 0)
            - Inputs.MAX_NAME_LENGTH;
    parsed.require(excess <= 0, "is " + excess + " characters too long for the name of a counter");
    return parsed;
  }

  private ChronoUnit finestUnit() {
    Set<Character> shown = new HashSet<>();
    for (Matcher found = PLACEHOLDER.matcher(text); found.find(); ) {
      String part = found.group();
      if (DATE.matcher(part).matches()) {
        for (Matcher field = DATE_FIELD.matcher(part); field.find(); ) {
          require(shown.add(field.group().charAt(0)), "shows " + field.group() + " twice");
        }
      } else {
        require(
            part.equals(KEY) || COUNT.matcher(part).matches(),
            "has "
                + part
                + "; want {n}, {n:1} to {n:18}, {key}, or a date made of yyyy, yy, MM, dd and HH");
      }
    }
    String[] fields = {"yyyy", "MM", "dd", "HH"};
    for (int i = 0; i < shown.size(); i++) {
      require(
          shown.contains(fields[i].charAt(0)),
          "lacks " + fields[i] + ", so its dates would come again");
    }
    return UNITS[shown.size()];
  }

  private void require(boolean holds, String problem) {
    if (!holds) {
      throw new IllegalArgumentException("the format \"" + text + "\" " + problem);
    }
  }

  /** Returns whether each number needs a key. */
  public boolean hasKey() {
    return text.contains(KEY);
  }

  /** Returns whether the count starts again in each period. */
  public boolean hasDate() {
    return unit != ChronoUnit.FOREVER;
  }

  /** Returns the zone of the date, or UTC if there is no date. */
  public ZoneId zone() {
    return zone;
  }

  /** Returns the highest count that fits. */
  public long limit() {
    return width == 0 ? Long.MAX_VALUE - 1 : (long) Math.pow(10, width) - 1;
  }

  /**
   * Tells the year, month, day or hour of a time.
   *
   * @param now the time
   * @return its start, as the zone's clocks show it; {@link LocalDateTime#MIN} if there is no date
   */
  public LocalDateTime periodAt(Instant now) {
    if (!hasDate()) {
      return LocalDateTime.MIN;
    }
    LocalDateTime shown = LocalDateTime.ofInstant(now, zone);
    if (unit == ChronoUnit.YEARS || unit == ChronoUnit.MONTHS) {
      LocalDateTime day = shown.truncatedTo(ChronoUnit.DAYS);
      return unit == ChronoUnit.YEARS ? day.withDayOfYear(1) : day.withDayOfMonth(1);
    }
    return shown.truncatedTo(unit);
  }

  /**
   * Tells the numbers of a time and a key.
   *
   * @param now the time
   * @param key null if the format has no {@code {key}}
   * @return the series
   * @throws IllegalArgumentException if the key is missing, unwanted or invalid
   */
  public Series series(Instant now, String key) {
    require(hasKey() == (key != null), hasKey() ? "needs a key" : "has no {key}, but one is given");
    if (key != null) {
      checkKey(key);
    }
    return new Series(this, periodAt(now), key);
  }

  static void checkKey(String key) {
    if (!VALID_KEY.matcher(Objects.requireNonNull(key, "key")).matches()) {
      throw new IllegalArgumentException(
          "a key has 1 to "
              + MAX_KEY_LENGTH
              + " printable ASCII or Chinese characters, with no brace, and no space at either end");
    }
  }

  @Override
  public String toString() {
    return text;
  }

  private static String replace(Pattern pattern, String text, UnaryOperator<String> replacement) {
    StringBuilder replaced = new StringBuilder();
    int copied = 0;
    for (Matcher found = pattern.matcher(text); found.find(); copied = found.end()) {
      replaced.append(text, copied, found.start()).append(replacement.apply(found.group()));
    }
    return replaced.append(text, copied, text.length()).toString();
  }

  /** The numbers of one period and key. */
  public static final class Series {
    private final NumbersFormat format;
    private final long limit;
    private final LocalDateTime end;
    private final String before;
    private final String after;
    private final String counter;

    private Series(NumbersFormat format, LocalDateTime start, String key) {
      this.format = format;
      limit = format.limit();
      end = format.hasDate() ? start.plus(1, format.unit) : LocalDateTime.MAX;
      UnaryOperator<String> fill =
          part -> part.equals(KEY) ? key : show(start, part.substring(1, part.length() - 1));
      before = replace(PLACEHOLDER, format.before, fill);
      after = replace(PLACEHOLDER, format.after, fill);
      String mark = format.hasDate() ? "{n@" + show(end.minusSeconds(1), "yyyyMMdd") + "}" : "{n}";
      counter = replace(UPPER_CASE, before + mark + after, text -> text.toLowerCase(Locale.ROOT));
    }

    private static String show(LocalDateTime time, String pattern) {
      return DateTimeFormatter.ofPattern(pattern, Locale.ROOT).format(time);
    }

    /**
     * Names the counter. It is in lower case, so that keys which an index takes for the same share
     * a counter.
     *
     * @return the text around {@code {n}}, with the period's last day: {@code inv2026-{n@20261231}}
     */
    public String counter() {
      return counter;
    }

    /** Returns the period's end, as the zone's clocks show it, or {@link LocalDateTime#MAX}. */
    public LocalDateTime end() {
      return end;
    }

    /**
     * Writes a number.
     *
     * @param n a count from the {@linkplain #counter counter}
     * @return the number
     * @throws SfnodeException if the count does not fit the width
     */
    public String number(long n) {
      if (n > limit) {
        throw new SfnodeException(
            Reason.REFUSED,
            "exhausted",
            "counter \"" + counter + "\" has passed " + limit + "; widen {n} in " + format,
            null);
      }
      String digits = Long.toString(n);
      StringBuilder number = new StringBuilder(before.length() + 19 + after.length());
      number.append(before);
      for (int i = digits.length(); i < format.width; i++) {
        number.append('0');
      }
      return number.append(digits).append(after).toString();
    }
  }
}
