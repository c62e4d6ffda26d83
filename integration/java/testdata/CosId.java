import java.nio.ByteBuffer;
import java.time.Duration;
import me.ahoo.cosid.machine.ClockBackwardsSynchronizer;
import me.ahoo.cosid.machine.InstanceId;
import me.ahoo.cosid.machine.MachineStateStorage;
import me.ahoo.cosid.machine.lease.LeaseStoreMachineIdDistributor;
import me.ahoo.cosid.segment.SegmentChainId;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import me.ahoo.cosid.util.CallTimeout;
import me.ahoo.cosid.zookeeper.ZookeeperIdSegmentDistributor;
import me.ahoo.cosid.zookeeper.ZookeeperMachineLeaseStore;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;

/** An application on CosId. Every millisecond or so it prints a Snowflake ID and a counter's ID. */
public class CosId {
  public static void main(String[] args) throws Exception {
    var retry = new RetryNTimes(10, 100);
    var curator = CuratorFrameworkFactory.newClient(args[0], retry);
    curator.start();
    curator.blockUntilConnected();
    var machines =
        new LeaseStoreMachineIdDistributor(
            new ZookeeperMachineLeaseStore(curator, CallTimeout.of(Duration.ofMinutes(1))),
            MachineStateStorage.IN_MEMORY,
            ClockBackwardsSynchronizer.DEFAULT);
    var machine = machines.distribute("shop", 10, InstanceId.of("pod", false), Duration.ofMinutes(5));
    var snowflake = new MillisecondSnowflakeId(machine.getMachineId());
    var invoices =
        new SegmentChainId(new ZookeeperIdSegmentDistributor("shop", "invoices", 0, 100, curator, retry));
    for (int i = 1; ; i++) {
      System.out.println("snowflake " + snowflake.generate() + " counter " + invoices.generate());
      if (i == 500) {
        long last = ByteBuffer.wrap(curator.getData().forPath("/cosid/shop.invoices")).getLong();
        System.out.println("last " + last);
      }
      Thread.sleep(1);
    }
  }
}
