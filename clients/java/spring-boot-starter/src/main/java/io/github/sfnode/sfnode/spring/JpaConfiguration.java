package io.github.sfnode.sfnode.spring;

import java.util.List;
import org.springframework.beans.BeanWrapper;
import org.springframework.beans.BeanWrapperImpl;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.orm.jpa.AbstractEntityManagerFactoryBean;
import org.springframework.orm.jpa.LocalContainerEntityManagerFactoryBean;
import org.springframework.util.ClassUtils;

/** Hands the {@link Filler} to every EntityManagerFactory, Boot's or the application's own. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.orm.jpa.AbstractEntityManagerFactoryBean")
final class JpaConfiguration {
  /** The JPA property in which {@link HibernateAdapter} finds it. */
  static final String FILLER = "sfnode.filler";

  private JpaConfiguration() {}

  @Bean
  static BeanPostProcessor sfnodeJpaPostProcessor(ObjectProvider<Filler> fillers) {
    return new BeanPostProcessor() {
      @Override
      public Object postProcessBeforeInitialization(Object bean, String name) {
        if (bean instanceof AbstractEntityManagerFactoryBean) {
          ((AbstractEntityManagerFactoryBean) bean)
              .getJpaPropertyMap()
              .put(FILLER, fillers.getObject());
        }
        return bean;
      }

      @Override
      public Object postProcessAfterInitialization(Object bean, String name) {
        if (bean instanceof LocalContainerEntityManagerFactoryBean) {
          refuseOtherProviders((LocalContainerEntityManagerFactoryBean) bean);
        }
        return bean;
      }
    };
  }

  /** Reads the factory as a bean, because the package of JPA's types depends on the version. */
  private static void refuseOtherProviders(LocalContainerEntityManagerFactoryBean factory) {
    BeanWrapper unit = new BeanWrapperImpl(factory);
    Object provider = unit.getPropertyValue("persistenceProvider");
    if (provider == null || provider.getClass().getName().contains("Hibernate")) {
      return;
    }
    for (Object name : (List<?>) unit.getPropertyValue("persistenceUnitInfo.managedClassNames")) {
      Class<?> entity = ClassUtils.resolveClassName((String) name, factory.getBeanClassLoader());
      IdField.refuseAll(entity, "the JPA provider must be Hibernate");
    }
  }
}
