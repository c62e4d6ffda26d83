package io.github.sfnode.sfnode.spring;

import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.condition.ConditionalOnClass;
import org.springframework.context.ApplicationContext;
import org.springframework.context.ApplicationListener;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.context.event.ContextRefreshedEvent;
import org.springframework.data.jdbc.core.mapping.JdbcMappingContext;
import org.springframework.data.mapping.PersistentEntity;
import org.springframework.data.mapping.context.MappingContext;

/** Fills the entities of Spring Data JDBC, and refuses those of stores that have no adapter. */
@Configuration(proxyBeanMethods = false)
@ConditionalOnClass(name = "org.springframework.data.mapping.context.MappingContext")
final class SpringDataConfiguration {
  /** By now every adapter has adopted its classes. Some are in a search index too. */
  @Bean
  ApplicationListener<ContextRefreshedEvent> sfnodeOtherStores(
      ApplicationContext context, ObjectProvider<MappingContext<?, ?>> stores, Filler filler) {
    return event -> {
      if (event.getApplicationContext().equals(context)) { // a child's event may come earlier
        stores.forEach(store -> refuseUnadopted(store, filler));
      }
    };
  }

  private static void refuseUnadopted(MappingContext<?, ?> store, Filler filler) {
    if (store.getClass().getName().matches(".*\\.data\\.(jpa|jdbc)\\..*")) {
      return;
    }
    for (PersistentEntity<?, ?> entity : store.getPersistentEntities()) {
      if (!filler.hasAdopted(entity.getType())) {
        IdField.refuseAll(
            entity.getType(),
            "it works in JPA, MyBatis and Spring Data JDBC; elsewhere call SfnodeIds");
      }
    }
  }

  @Configuration(proxyBeanMethods = false)
  @ConditionalOnClass(name = "org.springframework.data.jdbc.core.mapping.JdbcMappingContext")
  static final class Jdbc {
    @Bean
    @Lazy(false)
    SpringDataJdbcAdapter sfnodeJdbcCallback(
        ObjectProvider<JdbcMappingContext> mappings, Filler filler) {
      return new SpringDataJdbcAdapter(mappings, filler);
    }
  }
}
