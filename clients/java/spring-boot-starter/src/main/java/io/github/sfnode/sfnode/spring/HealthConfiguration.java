package io.github.sfnode.sfnode.spring;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnProperty;
import org.springframework.boot.availability.ApplicationAvailability;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Primary;
import org.springframework.core.env.Environment;
import org.springframework.core.type.AnnotatedTypeMetadata;

/** Readiness, and Actuator's health component "sfnode", whose types Boot 4 has moved. */
@Configuration(proxyBeanMethods = false)
final class HealthConfiguration {
  private static final String ENABLED = "management.health.sfnode.enabled";

  @Bean
  @Primary // older versions of Boot add theirs in any case
  @ConditionalOnMissingBean(ApplicationAvailability.class)
  @ConditionalOnProperty(name = ENABLED, matchIfMissing = true)
  Readiness sfnodeReadiness(SfnodeIds ids) {
    return new Readiness(() -> new Probe(ids).up);
  }

  /** The rule of Actuator's own components. */
  static final class Enabled implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata bean) {
      Environment properties = context.getEnvironment();
      return properties.getProperty(
          ENABLED,
          Boolean.class,
          properties.getProperty("management.health.defaults.enabled", Boolean.class, true));
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(Enabled.class)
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
  @Conditional(Enabled.class)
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
