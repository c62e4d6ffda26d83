package io.github.sfnode.sfnode.spring;

import org.springframework.boot.autoconfigure.AutoConfigureBefore;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;

/** Provides {@link SfnodeIds}, and connects it to the frameworks that are on the class path. */
@Configuration(proxyBeanMethods = false)
// These add a bean of their own, such as a generator, unless there is one already.
@AutoConfigureBefore(
    name = {
      "com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration",
      "com.baomidou.mybatisplus.autoconfigure.MybatisPlusAutoConfiguration",
      "org.springframework.boot.autoconfigure.availability.ApplicationAvailabilityAutoConfiguration"
    })
@EnableConfigurationProperties(SfnodeProperties.class)
@Import({
  IssuerConfiguration.class,
  JpaConfiguration.class,
  MybatisConfiguration.class,
  MybatisPlusConfiguration.class,
  SpringDataConfiguration.class,
  JsonConfiguration.class,
  HealthConfiguration.class,
  MetersConfiguration.class
})
public final class SfnodeAutoConfiguration {
  @Bean
  Declarations sfnodeDeclarations(SfnodeProperties properties) {
    return new Declarations(properties);
  }

  @Bean
  @Lazy(false)
  @ConditionalOnMissingBean
  SfnodeIds sfnodeIds(Issuer issuer) {
    if (!Snapshots.training()) {
      issuer.mode.require();
    }
    return new CountedIds(issuer);
  }

  @Bean
  @ConditionalOnMissingBean
  SfnodeCounters sfnodeCounters(Issuer issuer, Declarations declared) {
    return new CountedCounters(issuer, declared);
  }

  @Bean
  @Lazy(false)
  Filler sfnodeFiller(SfnodeIds ids, SfnodeCounters counters, Declarations declared) {
    return new Filler(ids, counters, declared);
  }
}
