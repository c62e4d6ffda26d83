package io.github.sfnode.sfnode.spring;

import static io.github.sfnode.sfnode.spring.Contexts.failure;
import static io.github.sfnode.sfnode.spring.Contexts.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeClient;
import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.SfnodeNode;
import io.github.sfnode.sfnode.node.Status;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.concurrent.CompletableFuture;
import javax.sql.DataSource;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.LivenessState;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;

/** Run by the Go test in integration/java, which starts ZooKeeper and a daemon. */
@EnabledIfSystemProperty(named = "test.zookeeper", matches = ".+")
class RealClusterTest {
  private static final String ZOOKEEPER =
      "sfnode.zookeeper=" + System.getProperty("test.zookeeper");
  private static final String URLS = "sfnode.urls=" + System.getProperty("test.url");
  private static final String PATIENT = "sfnode.node.join-timeout=1m";

  @Test
  void theNodeGetsItsSettings() {
    with(
            ZOOKEEPER,
            PATIENT,
            "sfnode.node.cluster=own ",
            "sfnode.node.name=api-1",
            "sfnode.node.layout=js53",
            "sfnode.node.workers=5-6",
            "sfnode.node.worker-id=6",
            "sfnode.node.min-reservation=5m")
        .run(
            context -> {
              Status status = context.getBean(SfnodeNode.class).status();
              assertThat(status.cluster()).isEqualTo("own");
              assertThat(status.name()).isEqualTo("api-1");
              assertThat(status.reservationLeft()).isGreaterThan(Duration.ofMinutes(2));
              long id = context.getBean(SfnodeIds.class).nextId();
              assertThat(Layout.parse("js53").decode(id).worker()).isEqualTo(6);
            });
  }

  @Test
  void aRefusedJoinStopsTheApplication() {
    assertThat(
            failure(ZOOKEEPER, PATIENT, "sfnode.node.cluster=typo", "sfnode.node.no-create=true"))
        .contains("cannot join with sfnode.zookeeper", "typo");
  }

  @Test
  void aNodeInTheBackgroundIsReadyOnceItHasJoined() {
    with(
            ZOOKEEPER,
            PATIENT,
            "sfnode.node.startup=background",
            "sfnode.node.cluster=late",
            "sfnode.node.no-create=true",
            "sfnode.node.worker-id=41")
        .run(
            context -> {
              ApplicationAvailability availability = context.getBean(ApplicationAvailability.class);
              AvailabilityChangeEvent.publish(context, LivenessState.CORRECT);
              AvailabilityChangeEvent.publish(context, ReadinessState.ACCEPTING_TRAFFIC);
              assertThat(availability.getReadinessState())
                  .isEqualTo(ReadinessState.REFUSING_TRAFFIC);
              assertThat(availability.getLivenessState()).isEqualTo(LivenessState.CORRECT);
              assertThat(assertThrows(SfnodeException.class, () -> worker(context)).reason())
                  .isEqualTo(SfnodeException.Reason.UNAVAILABLE);

              with(
                      ZOOKEEPER,
                      PATIENT,
                      "sfnode.node.cluster=late",
                      "sfnode.node.workers=40-41",
                      "sfnode.node.worker-id=40")
                  .run(
                      creator ->
                          await(
                              () ->
                                  availability.getReadinessState()
                                      == ReadinessState.ACCEPTING_TRAFFIC));
              assertThat(worker(context)).isEqualTo(41);
              AvailabilityChangeEvent.publish(context, ReadinessState.REFUSING_TRAFFIC);
              assertThat(availability.getReadinessState())
                  .isEqualTo(ReadinessState.REFUSING_TRAFFIC);
            });
  }

  private static void await(BooleanSupplier condition) throws InterruptedException {
    while (!condition.getAsBoolean()) { // the test has a timeout
      Thread.sleep(20);
    }
  }

  @Test
  void aCounterThatDoesNotExistStopsTheApplication() {
    class Invoice {
      @SfnodeId("invoyces")
      long number;
    }
    for (String source : new String[] {URLS, ZOOKEEPER}) {
      ApplicationContextRunner application =
          with(source, PATIENT, "sfnode.client.timeout=1m")
              .withInitializer(
                  context ->
                      context.addApplicationListener(
                          event -> context.getBean(Filler.class).adopt(Invoice.class)));
      assertThat(failure(application)).contains("Invoice.number: there is no counter invoyces");
    }
  }

  /** The node's own tests run Leaf's table on real databases. */
  @Test
  void countersCanUseTheApplicationsDataSource() {
    CompletableFuture<Thread> asker = new CompletableFuture<>();
    DataSource database =
        new DriverManagerDataSource() {
          @Override
          public Connection getConnection() throws SQLException {
            asker.complete(Thread.currentThread());
            throw new SQLException("the database is down");
          }
        };
    with(ZOOKEEPER, PATIENT, "sfnode.counter-store=jdbc", "sfnode.counters.bills.start=5")
        .withBean(DataSource.class, () -> database)
        .run(
            context -> {
              assertThrows(SfnodeException.class, () -> context.getBean(SfnodeCounters.class).nextId("bills"));
              assertThat(asker.get().getName()).startsWith("sfnode-");
            });
  }

  @Test
  void theClientBeanServesCounters() {
    with(URLS, "sfnode.client.timeout=1m", "sfnode.client.segment-reserve.orders=100")
        .run(
            context ->
                assertThat(context.getBean(SfnodeClient.class).segment("orders").getAsLong())
                    .isPositive());
  }

  @Test
  void anOwnBeanNeedsNoProperty() {
    Duration patience = Duration.ofMinutes(1);
    try (SfnodeNode node =
            SfnodeNode.builder(System.getProperty("test.zookeeper")).joinTimeout(patience).join();
        SfnodeClient client =
            SfnodeClient.builder(System.getProperty("test.url")).timeout(patience).build()) {
      ApplicationContextRunner withNode =
          with().withInitializer(context -> context.getBeanFactory().registerSingleton("n", node));
      withNode.run(context -> assertThat(worker(context)).isEqualTo(node.workerId()));
      with()
          .withBean(SfnodeClient.class, () -> client)
          .run(context -> assertThat(worker(context)).isNotEqualTo(node.workerId()));
      assertThat(failure(withNode.withBean(SfnodeClient.class, () -> client)))
          .contains("both an SfnodeNode and an SfnodeClient");
    }
  }

  private static long worker(ApplicationContext context) {
    return Layout.parse("twitter").decode(context.getBean(SfnodeIds.class).nextId()).worker();
  }

  @Test
  void bothSourcesCloseWithTheContext() {
    List<SfnodeIds> sources = new ArrayList<>();
    with(ZOOKEEPER, PATIENT).run(context -> sources.add(context.getBean(SfnodeIds.class)));
    with(URLS).run(context -> sources.add(context.getBean(SfnodeIds.class)));
    for (SfnodeIds ids : sources) {
      assertThat(assertThrows(SfnodeException.class, ids::nextId).reason())
          .isEqualTo(SfnodeException.Reason.CLOSED);
    }
  }
}
