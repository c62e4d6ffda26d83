package io.github.sfnode.sfnode.spring;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.ibatis.session.SqlSessionFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;

/** Adds a {@link MybatisAdapter} to every SqlSessionFactory, of MyBatis or MyBatis-Plus. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.apache.ibatis.session.SqlSessionFactory")
final class MybatisConfiguration {
  private MybatisConfiguration() {}

  @Bean
  static Factories sfnodeMybatisPostProcessor(ObjectProvider<Filler> fillers) {
    return new Factories(fillers);
  }

  static final class Factories implements BeanPostProcessor, SmartInitializingSingleton {
    private final ObjectProvider<Filler> fillers;
    private final List<MybatisAdapter> adapters = new CopyOnWriteArrayList<>();

    Factories(ObjectProvider<Filler> fillers) {
      this.fillers = fillers;
    }

    @Override
    public Object postProcessAfterInitialization(Object bean, String name) {
      if (bean instanceof SqlSessionFactory) {
        org.apache.ibatis.session.Configuration mybatis =
            ((SqlSessionFactory) bean).getConfiguration();
        if (mybatis != null) { // or else it is a mock
          MybatisAdapter adapter = new MybatisAdapter(mybatis, fillers.getObject());
          mybatis.addInterceptor(adapter);
          adapters.add(adapter);
        }
      }
      return bean;
    }

    /** Mappers register themselves after their factory is made. */
    @Override
    public void afterSingletonsInstantiated() {
      adapters.forEach(MybatisAdapter::adoptParameters);
    }
  }
}
