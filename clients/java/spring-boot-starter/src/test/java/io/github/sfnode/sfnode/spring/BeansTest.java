package io.github.sfnode.sfnode.spring;

import static io.github.sfnode.sfnode.spring.Contexts.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import io.github.sfnode.sfnode.SfnodeException;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.junit.jupiter.api.Test;
import org.springframework.boot.actuate.health.Health;
import org.springframework.boot.actuate.health.HealthIndicator;
import org.springframework.boot.actuate.health.Status;

class BeansTest {
  private static final String TEST_PROFILE = "spring.profiles.active=sfnode-test";

  @Test
  void anOutageShowsInHealthAndMeters() throws IOException {
    try (ServerSocket silent = new ServerSocket(0, 16, InetAddress.getLoopbackAddress())) {
      with("sfnode.urls=http://localhost:" + silent.getLocalPort(), "sfnode.client.timeout=50ms")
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
  }

  @Test
  void healthCanBeTurnedOff() {
    with(TEST_PROFILE, "management.health.sfnode.enabled=false")
        .run(context -> assertThat(context).doesNotHaveBean(HealthIndicator.class));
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
