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
import java.io.File;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import javax.sql.DataSource;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.boot.availability.AvailabilityChangeEvent;
import org.springframework.boot.availability.LivenessState;
import org.springframework.boot.availability.ReadinessState;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.ApplicationContext;
import org.springframework.jdbc.core.JdbcTemplate;
import org.springframework.jdbc.datasource.DataSourceTransactionManager;
import org.springframework.jdbc.datasource.DriverManagerDataSource;
import org.springframework.jdbc.datasource.TransactionAwareDataSourceProxy;
import org.springframework.transaction.support.TransactionTemplate;

/** Run by the Go test in integration/java, which starts ZooKeeper, a daemon and PostgreSQL. */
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

  static class Invoice {
    @SfnodeId("invoyces")
    String number;
  }

  @Test
  void aSourceThatDoesNotExistStopsTheApplication() {
    ApplicationContextRunner application =
        with(PATIENT, "sfnode.client.timeout=1m")
            .withInitializer(
                context ->
                    context.addApplicationListener(
                        event -> context.getBean(Filler.class).adopt(Invoice.class)));
    String counter = "Invoice.number: there is no counter invoyces";
    assertThat(failure(application.withPropertyValues(ZOOKEEPER))).contains(counter);
    assertThat(failure(application.withPropertyValues(URLS, "sfnode.counters.invoyces.start=5")))
        .contains(counter);
    assertThat(
            failure(application.withPropertyValues(URLS, "sfnode.counters.invoyces.format=I{n}")))
        .contains("Invoice.number: the daemons have no number invoyces");
    // Nothing is taken from a strict counter, so only its first use can tell.
    application
        .withPropertyValues(URLS, "sfnode.counters.invoyces.strict=true")
        .run(
            context -> {
              Filler filler = context.getBean(Filler.class);
              assertThat(assertThrows(SfnodeException.class, () -> filler.fill(new Invoice())))
                  .hasMessageContainingAll("invoyces", "not_found");
            });
  }

  @Test
  void countersInTheApplicationsDatabaseOutlastItsRollback() {
    DataSource database =
        new TransactionAwareDataSourceProxy(
            new DriverManagerDataSource(System.getProperty("test.jdbc")));
    with(
            ZOOKEEPER,
            PATIENT,
            "sfnode.counter-store=jdbc",
            "sfnode.counters.bills.start=5",
            "sfnode.counters.bills.strict=true")
        .withBean(DataSource.class, () -> database)
        .run(
            context ->
                new TransactionTemplate(new DataSourceTransactionManager(database))
                    .executeWithoutResult(
                        transaction -> {
                          assertThat(context.getBean(SfnodeCounters.class).nextId("bills"))
                              .isEqualTo(5);
                          transaction.setRollbackOnly();
                        }));
    assertThat(
            new JdbcTemplate(database)
                .queryForObject(
                    "SELECT max_id FROM leaf_alloc WHERE biz_tag = 'bills'", Long.class))
        .isEqualTo(6);
  }

  @Test
  void anOverlapMustBeAllowedAndTheJournalCanBeMovedOrTurnedOff(
      @TempDir File moved, @TempDir File unused) {
    ApplicationContextRunner twin =
        with(
            ZOOKEEPER,
            PATIENT,
            "sfnode.node.cluster=twin",
            "sfnode.node.workers=1022-1023",
            "sfnode.node.journal=false",
            "sfnode.node.state-dir=" + unused);
    assertThat(failure(twin)).contains("overlap");
    twin.withPropertyValues("sfnode.node.allow-overlap=true")
        .run(context -> assertThat(worker(context)).isBetween(1022L, 1023L));
    assertThat(unused).isEmptyDirectory();
    with(ZOOKEEPER, PATIENT, "sfnode.node.state-dir=" + moved)
        .run(context -> assertThat(worker(context)).isPositive());
    assertThat(moved).isNotEmptyDirectory();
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
  void bothSourcesCloseAfterTheLastBean() {
    List<SfnodeIds> sources = new ArrayList<>();
    List<Long> farewells = new ArrayList<>();
    for (String source : new String[] {ZOOKEEPER, URLS}) {
      // It is made before the starter's beans, so Spring destroys it after them.
      DisposableBean first = () -> farewells.add(sources.get(sources.size() - 1).nextId());
      with(source, PATIENT, "sfnode.client.timeout=1m")
          .withBean(DisposableBean.class, () -> first)
          .run(context -> sources.add(context.getBean(SfnodeIds.class)));
    }
    assertThat(farewells).hasSize(2);
    for (SfnodeIds ids : sources) {
      assertThat(assertThrows(SfnodeException.class, ids::nextId).reason())
          .isEqualTo(SfnodeException.Reason.CLOSED);
    }
  }
}
