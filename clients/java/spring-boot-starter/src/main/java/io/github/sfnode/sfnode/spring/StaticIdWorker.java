package io.github.sfnode.sfnode.spring;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import java.util.ArrayDeque;
import java.util.Deque;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.beans.factory.SmartInitializingSingleton;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;
import org.springframework.context.ApplicationEvent;
import org.springframework.context.ApplicationListener;

/**
 * Keeps MyBatis-Plus's static IdWorker on this context's generator. Any code can replace that, as
 * initSequence, a new SqlSessionFactory and a second context do. So it is put back before the first
 * bean, after each bean, and at each event, such as the start of a test.
 */
final class StaticIdWorker
    implements BeanFactoryPostProcessor,
        SmartInitializingSingleton,
        ApplicationListener<ApplicationEvent>,
        DisposableBean {
  /** Those of all open contexts, the newest last. */
  private static final Deque<StaticIdWorker> OPEN = new ArrayDeque<>();

  private final IdentifierGenerator forwarder = this::nextId;
  private volatile ObjectProvider<IdentifierGenerator> generators;
  private volatile IdentifierGenerator found;

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {
    generators = beans.getBeanProvider(IdentifierGenerator.class);
    synchronized (OPEN) {
      OPEN.addLast(this);
    }
    claim();
    beans.addBeanPostProcessor(
        new BeanPostProcessor() {
          @Override
          public Object postProcessAfterInitialization(Object bean, String name) {
            claim();
            return bean;
          }
        });
  }

  private void claim() {
    IdWorker.setIdentifierGenerator(forwarder);
  }

  /** Follows a generator that the application has set in MyBatis-Plus's own settings. */
  void use(IdentifierGenerator generator) {
    found = generator;
  }

  /** The first call may come at shutdown, when beans can no longer be looked up. */
  @Override
  public void afterSingletonsInstantiated() {
    if (found == null) {
      found = generators.getIfUnique();
    }
  }

  @Override
  public void onApplicationEvent(ApplicationEvent event) {
    claim();
  }

  @Override
  public void destroy() {
    synchronized (OPEN) {
      OPEN.remove(this);
      if (!OPEN.isEmpty()) {
        OPEN.getLast().claim();
      }
    }
  }

  /** Holds no lock, which could deadlock with Spring's own during start-up. */
  private Number nextId(Object entity) {
    IdentifierGenerator generator = found;
    return (generator != null ? generator : generators.getObject()).nextId(entity);
  }
}
