package io.github.sfnode.sfnode.benchmarks;

import cn.hutool.core.lang.Snowflake;
import com.baomidou.mybatisplus.core.toolkit.Sequence;
import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.node.SfnodeNode;
import java.util.function.LongSupplier;
import me.ahoo.cosid.CosId;
import me.ahoo.cosid.snowflake.MillisecondSnowflakeId;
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
  @Param({"sfnode", "cosid", "hutool", "mybatis-plus", "sfnode-uncapped", "cosid-uncapped"})
  public String generator;

  @Param("127.0.0.1:2181")
  public String zookeeper;

  private SfnodeNode node;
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
          case "hutool" -> new Snowflake(1, 1)::nextId;
          case "mybatis-plus" -> new Sequence(1, 1)::nextId;
          default -> throw new IllegalArgumentException("no generator is named " + generator);
        };
  }

  private SfnodeNode join(String layout) {
    node =
        SfnodeNode.builder(zookeeper)
            .cluster("benchmark-" + generator)
            .layout(Layout.parse(layout))
            .join();
    return node;
  }

  @TearDown
  public void close() {
    if (node != null) {
      node.close();
    }
  }

  @Benchmark
  public long nextId() {
    return ids.getAsLong();
  }
}
