package io.github.sfnode.sfnode.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Makes ASSIGN_ID and IdWorker use sfnode, unless the application has a generator of its own. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "com.baomidou.mybatisplus.core.toolkit.IdWorker")
final class MybatisPlusConfiguration {
  private static final String GENERATOR =
      "com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator";

  private MybatisPlusConfiguration() {}

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnMissingClass(GENERATOR)
  @Lazy(false)
  static final class TooOld {
    TooOld() {
      throw new IllegalStateException(
          "this MyBatis-Plus would keep its own generator of IDs; sfnode needs MyBatis-Plus 3.3.0 or later");
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = GENERATOR)
  static final class Supported {
    @Bean
    @ConditionalOnMissingBean
    IdentifierGenerator sfnodeIdentifierGenerator(SfnodeIds ids) {
      return new MybatisPlusAdapter.Generator(ids);
    }

    @Bean
    @Lazy(false)
    static StaticIdWorker sfnodeIdWorker() {
      return new StaticIdWorker();
    }

    @Bean
    static MybatisPlusAdapter sfnodeMybatisPlusPostProcessor(
        ObjectProvider<IdentifierGenerator> generators, StaticIdWorker idWorker) {
      return new MybatisPlusAdapter(generators, idWorker);
    }
  }
}
