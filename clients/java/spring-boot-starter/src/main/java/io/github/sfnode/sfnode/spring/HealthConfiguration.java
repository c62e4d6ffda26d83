package io.github.sfnode.sfnode.spring;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Actuator's health component "sfnode". Boot 4 moved the types to another package. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnProperty(name = "management.health.sfnode.enabled", matchIfMissing = true)
final class HealthConfiguration {
  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.actuate.health.HealthIndicator")
  static final class Boot2And3 {
    @Bean
    org.springframework.boot.actuate.health.HealthIndicator sfnodeHealthIndicator(SfnodeIds ids) {
      return () -> {
        Probe probe = new Probe(ids);
        return org.springframework.boot.actuate.health.Health.status(probe.up ? "UP" : "DOWN")
            .withDetails(probe.details)
            .build();
      };
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.boot.health.contributor.HealthIndicator")
  static final class Boot4 {
    @Bean
    org.springframework.boot.health.contributor.HealthIndicator sfnodeHealthContributor(
        SfnodeIds ids) {
      return () -> {
        Probe probe = new Probe(ids);
        return org.springframework.boot.health.contributor.Health.status(probe.up ? "UP" : "DOWN")
            .withDetails(probe.details)
            .build();
      };
    }
  }
}
