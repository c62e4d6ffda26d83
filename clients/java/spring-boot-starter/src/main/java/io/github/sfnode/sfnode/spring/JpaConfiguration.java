package io.github.sfnode.sfnode.spring;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;

/** Hands the IDs to every EntityManagerFactory, Boot's or the application's own. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(
    name = {
      "org.hibernate.Session",
      "org.springframework.orm.jpa.AbstractEntityManagerFactoryBean"
    })
final class JpaConfiguration {
  private JpaConfiguration() {}

  @Bean
  static BeanPostProcessor sfnodeJpaPostProcessor(ObjectProvider<SfnodeIds> ids) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean) {
          ((AbstractEntityManagerFactoryBean) bean)
              .getJpaPropertyMap()
              .putIfAbsent(HibernateGenerator.IDS, ids.getObject());
        }
        return bean;
      }
    };
  }
}
