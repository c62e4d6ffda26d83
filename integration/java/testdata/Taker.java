import io.github.sfnode.sfnode.SfnodeClient;
import io.github.sfnode.sfnode.SfnodeException;

/** Takes IDs of the segment "orders" until it is killed. It prints each, or why there was none. */
class Taker {
  public static void main(String[] args) throws InterruptedException {
    SfnodeClient client = SfnodeClient.builder(args[0]).segmentReserve("orders", 100).build();
    while (true) {
      try {
        System.out.println("ID " + client.segment("orders").getAsLong());
      } catch (SfnodeException e) {
        System.out.println(e.reason() + " " + e.code().orElse(""));
      }
      Thread.sleep(20);
    }
  }
}
