package io.github.sfnode.sfnode.spring;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.node.SfnodeNode;
import io.github.sfnode.sfnode.node.Status;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.TimeGauge;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.UUID;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.ToDoubleFunction;
import org.springframework.scheduling.concurrent.CustomizableThreadFactory;

/** In Prometheus a node's meters get the names of the daemons' metrics, for the same alerts. */
final class Meters implements MeterBinder, AutoCloseable {
  private final Issuer issuer;
  private final ScheduledExecutorService relabeller;

  private SfnodeNode labelled;

  /** Tells two nodes from one that is scraped twice. Each copy of a snapshot gets its own. */
  private String process;

  Meters(Issuer issuer) {
    this.issuer = issuer;
    CustomizableThreadFactory threads = new CustomizableThreadFactory("sfnode-meters-");
    threads.setDaemon(true);
    relabeller = Executors.newSingleThreadScheduledExecutor(threads);
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    bindCalls(registry);
    if (issuer.mode == Mode.NODE) {
      bindNode(registry);
      bindWorker(registry);
    }
  }

  /** The names are not the daemons', or a sum over a fleet would count their IDs twice. */
  private void bindCalls(MeterRegistry registry) {
    FunctionCounter.builder("sfnode.ids.taken", issuer.tally.issued, LongAdder::sum)
        .description("IDs that the application took")
        .register(registry);
    issuer.tally.errors.forEach(
        (reason, count) ->
            FunctionCounter.builder("sfnode.ids.failures", count, LongAdder::sum)
                .description("Calls that got no ID")
                .tag("reason", reason.name().toLowerCase(Locale.ROOT))
                .register(registry));
  }

  private void bindNode(MeterRegistry registry) {
    Gauge.builder("sfnode.worker.id", issuer, read(Double.NaN, Status::workerId))
        .description("This node's worker ID")
        .register(registry);
    Gauge.builder("sfnode.ready", issuer, read(0, it -> it.error().isPresent() ? 0 : 1))
        .description("1 while the node can issue")
        .register(registry);
    Gauge.builder("sfnode.store.up", issuer, read(0, it -> it.storeError().isPresent() ? 0 : 1))
        .description("1 if the last heartbeat got through")
        .register(registry);
    TimeGauge.builder(
            "sfnode.reservation.left",
            issuer,
            MILLISECONDS,
            read(Double.NaN, it -> (double) it.reservationLeft().toMillis()))
        .description("How long the node can issue without ZooKeeper")
        .register(registry);
    TimeGauge.builder(
            "sfnode.clock.offset",
            issuer,
            MILLISECONDS,
            read(Double.NaN, it -> (double) it.clockOffset().toMillis()))
        .description("The time in IDs, less the wall clock")
        .register(registry);
    FunctionCounter.builder("sfnode.store.losses", issuer, read(0, Status::storeLosses))
        .description("How often this node proved that ZooKeeper lost data")
        .register(registry);
  }

  private static ToDoubleFunction<Issuer> read(double unjoined, ToDoubleFunction<Status> value) {
    return issuer -> issuer.node().map(node -> value.applyAsDouble(node.status())).orElse(unjoined);
  }

  /** The alert on shared worker IDs counts series, so one that no longer holds must go. */
  private void bindWorker(MeterRegistry registry) {
    MultiGauge info =
        MultiGauge.builder("sfnode.worker.info")
            .description("1 while this process may issue with this worker ID and layout")
            .register(registry);
    Future<?> unused =
        relabeller.scheduleWithFixedDelay(() -> info.register(workerRows()), 0, 1, SECONDS);
  }

  private List<MultiGauge.Row<?>> workerRows() {
    SfnodeNode node = issuer.node().orElse(null);
    if (node == null || node.status().reservationLeft().isZero()) {
      return Collections.emptyList();
    }
    if (!node.equals(labelled)) {
      labelled = node;
      process = UUID.randomUUID().toString().substring(0, 8);
    }
    String worker = String.valueOf(node.workerId());
    Tags tags = Tags.of("worker", worker, "layout", label(node.layout()), "process", process);
    return Collections.singletonList(MultiGauge.Row.of(tags, 1));
  }

  /** As in Go. The datacenter bits are only a way of reading the worker ID. */
  private static String label(Layout layout) {
    return layout.toString().replaceFirst(",datacenter=\\d+", "");
  }

  @Override
  public void close() {
    relabeller.shutdownNow();
  }
}
