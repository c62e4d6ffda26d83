package io.github.sfnode.sfnode.spring;

import com.baomidou.mybatisplus.core.MybatisConfiguration;
import com.baomidou.mybatisplus.core.config.GlobalConfig;
import com.baomidou.mybatisplus.core.incrementer.DefaultIdentifierGenerator;
import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.GlobalConfigUtils;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import org.apache.commons.logging.LogFactory;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;

/** Makes ASSIGN_ID and IdWorker use sfnode, unless the application has a generator of its own. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator")
final class MybatisPlusConfiguration {
  @Bean
  @ConditionalOnMissingBean
  IdentifierGenerator sfnodeIdentifierGenerator(SfnodeIds ids) {
    return new Generator(ids);
  }

  @Bean
  @Lazy(false)
  static EarlyIdWorker sfnodeEarlyIdWorker() {
    return new EarlyIdWorker();
  }

  @Bean
  static BeanPostProcessor sfnodeMybatisPlusPostProcessor(
      ObjectProvider<IdentifierGenerator> generators) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof SqlSessionFactory
            && ((SqlSessionFactory) bean).getConfiguration() instanceof MybatisConfiguration) {
          GlobalConfig config =
              GlobalConfigUtils.getGlobalConfig(((SqlSessionFactory) bean).getConfiguration());
          adopt(name, config, generators.getIfUnique());
        }
        return bean;
      }
    };
  }

  /**
   * A factory that the application builds itself, as for a second database, ignores the generator
   * bean. It takes its worker ID from the host, and passes that generator on to IdWorker.
   */
  private static void adopt(String factory, GlobalConfig config, IdentifierGenerator bean) {
    IdentifierGenerator present = config.getIdentifierGenerator();
    if (bean instanceof Generator && present instanceof DefaultIdentifierGenerator) {
      config.setIdentifierGenerator(bean);
      IdWorker.setIdentifierGenerator(bean);
    } else if (!(present instanceof Generator)) {
      LogFactory.getLog(MybatisPlusConfiguration.class)
          .warn(
              "MyBatis-Plus takes the IDs of "
                  + factory
                  + " from "
                  + present
                  + ". For sfnode's IDs, remove the application's own IdentifierGenerator.");
    }
  }

  private static final class Generator implements IdentifierGenerator {
    private final SfnodeIds ids;

    Generator(SfnodeIds ids) {
      this.ids = ids;
    }

    @Override
    public Number nextId(Object entity) {
      return ids.nextId();
    }
  }
}
