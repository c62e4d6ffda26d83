package io.github.sfnode.sfnode.spring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import io.github.sfnode.sfnode.node.SfnodeNode;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Locale;
import java.util.concurrent.atomic.LongAdder;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Micrometer's meters. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
final class MetersConfiguration {
  @Bean
  MeterBinder sfnodeMeters(SfnodeIds ids) {
    return registry -> {
      if (ids instanceof CountedIds) {
        bindCalls((CountedIds) ids, registry);
      }
    };
  }

  @Bean
  MeterBinder sfnodeNodeMeters(ObjectProvider<SfnodeNode> nodes) {
    return registry -> nodes.ifUnique(node -> bindNode(node, registry));
  }

  /** In Prometheus these get the names of the daemons' metrics, so the same alerts cover them. */
  private static void bindNode(SfnodeNode node, MeterRegistry registry) {
    Gauge.builder("sfnode.worker.id", node, SfnodeNode::workerId)
        .description("This node's worker ID")
        .register(registry);
    Gauge.builder("sfnode.ready", node, it -> it.status().error().isPresent() ? 0 : 1)
        .description("1 while the node can issue")
        .register(registry);
    Gauge.builder("sfnode.store.up", node, it -> it.status().storeError().isPresent() ? 0 : 1)
        .description("1 if the last heartbeat got through")
        .register(registry);
    TimeGauge.builder(
            "sfnode.reservation.left",
            node,
            MILLISECONDS,
            it -> (double) it.status().reservationLeft().toMillis())
        .description("How long the node can issue without ZooKeeper")
        .register(registry);
    TimeGauge.builder(
            "sfnode.clock.offset",
            node,
            MILLISECONDS,
            it -> (double) it.status().clockOffset().toMillis())
        .description("The time in IDs, less the wall clock")
        .register(registry);
    FunctionCounter.builder("sfnode.store.losses", node, it -> it.status().storeLosses())
        .description("How often this node proved that ZooKeeper lost data")
        .register(registry);
  }

  /** The names are not the daemons', or a sum over a fleet would count their IDs twice. */
  private static void bindCalls(CountedIds ids, MeterRegistry registry) {
    FunctionCounter.builder("sfnode.ids.taken", ids.issued, LongAdder::sum)
        .description("IDs that the application took")
        .register(registry);
    ids.errors.forEach(
        (reason, count) ->
            FunctionCounter.builder("sfnode.ids.failures", count, LongAdder::sum)
                .description("Calls that got no ID")
                .tag("reason", reason.name().toLowerCase(Locale.ROOT))
                .register(registry));
  }
}
