package io.github.sfnode.sfnode.spring;

import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Micrometer's meters. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "io.micrometer.core.instrument.binder.MeterBinder")
final class MetersConfiguration {
  @Bean
  Meters sfnodeMeters(Issuer issuer) {
    return new Meters(issuer);
  }
}
