package user;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeClient;
import io.github.sfnode.sfnode.SfnodeException;
import java.time.Duration;
import javax.net.ssl.SSLContext;

/** A program that was written for the last release. */
public class Main {
  public static void main(String[] args) throws Exception {
    Duration minute = Duration.ofMinutes(1);
    try (SfnodeClient client =
        SfnodeClient.builder(args[0])
            .timeout(minute)
            .failoverAfter(minute)
            .maxAge(minute)
            .token("unused")
            .clientName("released")
            .sslContext(SSLContext.getDefault())
            .build()) {
      System.out.println(client.snowflake().getAsLong() > 0);
      System.out.println(client.unbufferedSegment("orders").getAsLong() > 0);
      System.out.println(client.sequence("invoices").getAsLong() > 0);
      client.segment("typo").getAsLong();
    } catch (SfnodeException e) {
      System.out.println(meaning(e.reason()) + " " + e.code().get());
    }
    Layout.Parts parts = Layout.parse("twitter").decode(910499571847892992L);
    System.out.printf(
        "%s %d %d %d %d%n",
        parts.time(), parts.worker(), parts.datacenter(), parts.machine(), parts.sequence());
  }

  private static String meaning(SfnodeException.Reason reason) {
    switch (reason) {
      case UNAVAILABLE:
      case INTERRUPTED:
      case CLOSED:
        return "other";
      case REFUSED:
        return "refused";
      default:
        return "new";
    }
  }
}
