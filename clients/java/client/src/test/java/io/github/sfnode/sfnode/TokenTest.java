package io.github.sfnode.sfnode;

import static io.github.sfnode.sfnode.Calls.assertContains;
import static java.nio.charset.StandardCharsets.UTF_16BE;
import static java.nio.charset.StandardCharsets.UTF_16LE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TokenTest {
  @Test
  void aFileGivesItsFirstTokenInAnyEncoding(@TempDir Path directory) throws IOException {
    for (Charset charset : Arrays.asList(UTF_8, UTF_16LE, UTF_16BE)) {
      byte[] text = "\uFEFF# since May\r\n\r\n new \r\nold\r\n".getBytes(charset);
      assertEquals("new", new Token(null, Files.write(directory.resolve("t"), text)).current());
    }
  }

  @Test
  void aLoneLineIsTheTokenAndABackslashEscapes() {
    assertEquals("#a b", Token.first("#a b\n", null));
    assertEquals("#a b", Token.first("#a b\n", "#a b"));
    assertEquals("#a b", Token.first("\\#a b\nnew\n", null));
  }

  @Test
  void aBadFileIsRefusedAndNotQuoted() {
    for (String text : Arrays.asList("", "# s3cret", "s3cret # note\nb", "s3cret\u00e9")) {
      String message =
          assertThrows(IllegalArgumentException.class, () -> Token.first(text, "old")).getMessage();
      assertContains(message, "token");
      assertFalse(message.contains("s3cret"), message);
    }
  }
}
