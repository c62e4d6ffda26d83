package io.github.sfnode.sfnode;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import java.text.ParseException;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;

class RepliesTest {
  private static final String FULL =
      "{ 'a': [1.5e3, {'ids': null}, [], '\\u00e9'],\r\n 'ids': [ '7' , '9223372036854775807' ], 'z': true }";

  private static byte[] json(String text) {
    return text.replace('\'', '"').getBytes(UTF_8);
  }

  @Test
  void passesOverSpacesAndUnknownFields() throws ParseException {
    assertArrayEquals(new long[] {7, Long.MAX_VALUE}, Replies.ids(json(FULL), 2));
  }

  @Test
  void takesIdsInAnyOrderButNoneTwice() throws ParseException {
    assertArrayEquals(new long[] {2, 3, 5}, Replies.ids(json("{'ids':['3','5','2']}"), 3));
    assertThrows(ParseException.class, () -> Replies.ids(json("{'ids':['3','5','3']}"), 3));
  }

  @Test
  void noPrefixOfAReplyGivesIds() {
    byte[] whole = json(FULL);
    for (int length = 0; length < whole.length; length++) {
      byte[] prefix = Arrays.copyOf(whole, length);
      assertThrows(ParseException.class, () -> Replies.ids(prefix, 2), length + " bytes");
    }
  }

  @Test
  void refusesWhatIsNotAnId() {
    for (String id :
        Arrays.asList(
            "''",
            "'0'",
            "'-1'",
            "'+1'",
            "'01'",
            "' 1'",
            "'1 '",
            "'1.0'",
            "'1e3'",
            "1",
            "null",
            "'9223372036854775808'",
            "'18446744073709551617'",
            "'\u0661'")) {
      assertThrows(ParseException.class, () -> Replies.ids(json("{'ids':[" + id + "]}"), 1), id);
    }
  }

  @Test
  void refusesWhatIsNotTheListAskedFor() {
    for (String body :
        Arrays.asList(
            "12",
            "<html>",
            "{}",
            "{'id':['1','2']}",
            "{'ids':[]}",
            "{'ids':['1']}",
            "{'ids':['1','2','3']}",
            "{'ids':['1','1']}",
            "{'ids':['1','2',]}",
            "{'ids':['1','2']}x",
            "{'ids':['1','2'],'ids':['3','4']}",
            "{'ids':['1','2'],'a':nope}",
            "{'a':" + Calls.repeat("[", 100_000))) {
      assertThrows(ParseException.class, () -> Replies.ids(json(body), 2), body);
    }
  }

  @Test
  void aDamagedReplyIsRefusedOrHoldsItsIds() {
    Random random = new Random(1);
    byte[] alphabet = json("{}[]',:\\u 0129-\u00e9");
    int refused = 0;
    for (int round = 0; round < 10_000; round++) {
      byte[] body = json(FULL);
      for (int i = random.nextInt(3); i >= 0; i--) {
        body[random.nextInt(body.length)] = alphabet[random.nextInt(alphabet.length)];
      }
      Replies.problem(body); // must not throw
      try {
        for (long id : Replies.ids(body, 2)) {
          Calls.assertContains(new String(body, UTF_8), "\"" + id + "\"");
        }
      } catch (ParseException e) {
        refused++;
      }
    }
    assertTrue(refused > 0 && refused < 10_000, refused + " were refused");
  }

  @Test
  void readsErrors() {
    Map<String, String> fields = new HashMap<>();
    fields.put("code", "not_found");
    fields.put("error", "no \"<\u8ba2\u5355>\"\n");
    assertEquals(
        fields,
        Replies.problem(
            json("{'code':'not_found','n':1,'error':'no \\'\\u003c\u8ba2\u5355>\\'\\n'}")));
    assertEquals(Collections.emptyMap(), Replies.problem(json("<html>Bad Gateway</html>")));
  }
}
