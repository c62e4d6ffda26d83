package io.github.sfnode.sfnode.spring;

import static io.github.sfnode.sfnode.spring.Contexts.SILENT;
import static io.github.sfnode.sfnode.spring.Contexts.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import io.github.sfnode.sfnode.SfnodeException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.Collections;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ReactiveWebApplicationContextRunner;
import org.springframework.data.relational.core.mapping.RelationalMappingContext;
import org.springframework.web.bind.annotation.RestController;

class BeansTest {
  private static final String TEST_PROFILE = "spring.profiles.active=sfnode-test";

  @Test
  void anOutageShowsInHealthAndMeters() {
    with("sfnode.urls=http://" + SILENT, "sfnode.client.timeout=50ms")
        .run(
            context -> {
              MeterRegistry meters = new SimpleMeterRegistry();
              context
                  .getBeansOfType(MeterBinder.class)
                  .values()
                  .forEach(binder -> binder.bindTo(meters));
              assertThrows(SfnodeException.class, context.getBean(SfnodeIds.class)::nextId);

              Health health = context.getBean(HealthIndicator.class).health();
              assertThat(health.getStatus()).isEqualTo(Status.DOWN);
              assertThat(health.getDetails()).containsEntry("reason", "UNAVAILABLE");
              assertThat(
                      meters
                          .get("sfnode.ids.failures")
                          .tag("reason", "unavailable")
                          .functionCounter()
                          .count())
                  .isEqualTo(1);
              assertThat(meters.get("sfnode.ids.taken").functionCounter().count()).isZero();
            });
  }

  @Test
  @Timeout(60)
  void anApplicationStartsAndStopsWhileZooKeeperIsSilent() {
    with(
            "sfnode.zookeeper=" + SILENT,
            "sfnode.node.startup=background",
            "sfnode.node.join-timeout=15m",
            "sfnode.node.journal=false")
        .run(
            context -> {
              Health health = context.getBean(HealthIndicator.class).health();
              assertThat(health.getStatus()).isEqualTo(Status.DOWN);
              assertThat(health.getDetails())
                  .containsEntry("error", "no IDs yet: the node is joining its cluster");
            });
    assertThat(Thread.getAllStackTraces().keySet())
        .noneMatch(thread -> thread.getName().equals("sfnode-join"));
  }

  @Test
  void healthCanBeTurnedOff() {
    with(TEST_PROFILE, "management.health.sfnode.enabled=false")
        .run(context -> assertThat(context).doesNotHaveBean(HealthIndicator.class));
    with(TEST_PROFILE, "management.health.defaults.enabled=false")
        .run(context -> assertThat(context).doesNotHaveBean(HealthIndicator.class));
    with(
            TEST_PROFILE,
            "management.health.defaults.enabled=false",
            "management.health.sfnode.enabled=true")
        .run(context -> assertThat(context).hasSingleBean(HealthIndicator.class));
  }

  /** The mapping context is the one that Spring Data R2DBC builds on. */
  @Test
  void anEntityOfAStoreWithNoAdapterStopsTheStart() {
    RelationalMappingContext store = new RelationalMappingContext();
    store.setInitialEntitySet(Collections.singleton(Note.class));
    assertThat(
            Contexts.failure(
                with(TEST_PROFILE).withBean(RelationalMappingContext.class, () -> store)))
        .contains("Note.id: it works in JPA");
  }

  @RestController
  static class Reactive {
    @IdAsString
    long id() {
      return 1;
    }
  }

  @Test
  void aMethodOfWebFluxCannotAskForStrings() {
    new ReactiveWebApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SfnodeAutoConfiguration.class))
        .withPropertyValues(TEST_PROFILE)
        .withBean(Reactive.class)
        .run(
            context ->
                assertThat(context)
                    .getFailure()
                    .hasStackTraceContaining("Reactive.id() in WebFlux"));
  }

  static class Note {
    @SfnodeId Long id;
  }

  @Test
  void theApplicationsOwnBeansWin() {
    with()
        .withBean(SfnodeIds.class, () -> () -> 7)
        .run(
            context ->
                assertThat(context.getBean(IdentifierGenerator.class).nextId(null)).isEqualTo(7L));
    with(TEST_PROFILE)
        .withBean(IdentifierGenerator.class, () -> entity -> 8L)
        .run(
            context ->
                assertThat(context.getBean(IdentifierGenerator.class).nextId(null)).isEqualTo(8L));
  }
}
