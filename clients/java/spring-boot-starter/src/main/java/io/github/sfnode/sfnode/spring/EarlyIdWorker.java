package io.github.sfnode.sfnode.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Points IdWorker at the generator bean before any other bean is made. MyBatis-Plus does so only
 * when it builds a SqlSessionFactory, and until then takes a worker ID from the host.
 */
final class EarlyIdWorker implements BeanFactoryPostProcessor, SmartInitializingSingleton {
  private volatile ObjectProvider<IdentifierGenerator> generators;
  private volatile IdentifierGenerator found;

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    generators = beans.getBeanProvider(IdentifierGenerator.class);
    IdWorker.setIdentifierGenerator(this::nextId);
  }

  /** The first call may come at shutdown, when beans can no longer be looked up. */
  @Override
  public void afterSingletonsInstantiated() {
    found = generators.getIfUnique();
  }

  /** Holds no lock, which could deadlock with Spring's own during start-up. */
  private Number nextId(Object entity) {
    IdentifierGenerator generator = found;
    return (generator != null ? generator : generators.getObject()).nextId(entity);
  }
}
