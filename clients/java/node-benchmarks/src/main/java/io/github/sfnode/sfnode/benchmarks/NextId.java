package io.github.sfnode.sfnode.benchmarks;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.node.CounterSettings;
import io.github.sfnode.sfnode.node.SfnodeNode;
import java.time.ZoneId;
import java.util.UUID;
import java.util.function.LongSupplier;
import java.util.function.Supplier;
import java.util.function.UnaryOperator;
import me.ahoo.cosid.CosId;
import me.ahoo.cosid.converter.GroupedPrefixIdConverter;
import me.ahoo.cosid.converter.PrefixIdConverter;
import me.ahoo.cosid.converter.ToStringIdConverter;
import me.ahoo.cosid.segment.IdSegmentDistributorDefinition;
import me.ahoo.cosid.segment.IdSegmentDistributorFactory;
import me.ahoo.cosid.segment.SegmentChainId;
import me.ahoo.cosid.segment.StringSegmentId;
import me.ahoo.cosid.segment.grouped.GroupBySupplier;
import me.ahoo.cosid.segment.grouped.GroupedIdSegmentDistributorFactory;
import me.ahoo.cosid.segment.grouped.date.YearMonthDayGroupBySupplier;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
import me.ahoo.cosid.zookeeper.ZookeeperIdSegmentDistributorFactory;
import org.apache.curator.RetryPolicy;
import org.apache.curator.framework.CuratorFramework;
import org.apache.curator.framework.CuratorFrameworkFactory;
import org.apache.curator.retry.RetryNTimes;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Param;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.Setup;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** One ID a call. An uncapped generator has 20 sequence bits in place of 12. */
@State(Scope.Benchmark)
@Fork(1)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 5, time = 1)
public class NextId {
  /** The least that either library takes at a time. Both take more under load. */
  private static final int STEP = 100_000;

  @Param({
    "sfnode",
    "cosid",
    "sfnode-uncapped",
    "cosid-uncapped",
    "sfnode-counter",
    "cosid-counter",
    "sfnode-number",
    "cosid-number"
  })
  public String generator;

  @Param("127.0.0.1:2181")
  public String zookeeper;

  private final String name = UUID.randomUUID().toString().substring(0, 8);
  private SfnodeNode node;
  private CuratorFramework curator;
  private LongSupplier ids;

  @Setup
  public void open() {
    ids =
        switch (generator) {
          case "sfnode" -> join("twitter");
          case "sfnode-uncapped" -> join("worker=2,sequence=20");
          case "cosid" -> new MillisecondSnowflakeId(1)::generate;
          case "cosid-uncapped" ->
              new MillisecondSnowflakeId(CosId.COSID_EPOCH, 41, 2, 20, 1)::generate;
          case "sfnode-counter" ->
              join("twitter").counter(name, CounterSettings.defaults().step(STEP));
          case "cosid-counter" -> cosIdChain(factory -> factory)::generate;
          case "sfnode-number" ->
              texts(
                  join("twitter").numbers(name + "{yyyyMMdd}-{n:12}", ZoneId.systemDefault())
                      ::next);
          case "cosid-number" -> texts(cosIdNumbers()::generateAsString);
          default -> throw new IllegalArgumentException("no generator is named " + generator);
        };
    ids.getAsLong(); // a new node listens before its first range
  }

  /** Keeps the compiler from leaving the text unbuilt. */
  private static LongSupplier texts(Supplier<String> next) {
    return () -> next.get().hashCode();
  }

  private SegmentChainId cosIdChain(UnaryOperator<IdSegmentDistributorFactory> grouping) {
    RetryPolicy retry = new RetryNTimes(10, 100);
    curator = CuratorFrameworkFactory.newClient(zookeeper, retry);
    curator.start();
    return new SegmentChainId(
        grouping
            .apply(new ZookeeperIdSegmentDistributorFactory(curator, retry))
            .create(new IdSegmentDistributorDefinition("benchmark", name, 0, STEP)));
  }

  private StringSegmentId cosIdNumbers() {
    GroupBySupplier day = new YearMonthDayGroupBySupplier("yyyyMMdd");
    return new StringSegmentId(
        cosIdChain(factory -> new GroupedIdSegmentDistributorFactory(day, factory)),
        new PrefixIdConverter(
            name, new GroupedPrefixIdConverter("-", new ToStringIdConverter(true, 12))));
  }

  private SfnodeNode join(String layout) {
    node =
        SfnodeNode.builder(zookeeper)
            .cluster("benchmark-" + generator)
            .layout(Layout.parse(layout))
            .allowOverlap(true)
            .join();
    return node;
  }

  @TearDown
  public void close() {
    if (node != null) {
      node.close();
    }
    if (curator != null) {
      curator.close();
    }
  }

  @Benchmark
  public long nextId() {
    return ids.getAsLong();
  }
}
