package io.github.sfnode.sfnode.spring;

import java.util.ArrayDeque;
import java.util.Deque;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanFactoryPostProcessor;
import org.springframework.beans.factory.config.ConfigurableListableBeanFactory;

/**
 * Closes the node or client after all other beans, which may want IDs while they shut down. Spring
 * destroys beans in the reverse order of their making, and makes post-processors first.
 */
final class LastToClose implements BeanFactoryPostProcessor, DisposableBean {
  private final Deque<Runnable> closers = new ArrayDeque<>();

  synchronized void add(Runnable closer) {
    closers.push(closer);
  }

  @Override
  public void postProcessBeanFactory(ConfigurableListableBeanFactory beans) {}

  @Override
  public synchronized void destroy() {
    while (!closers.isEmpty()) {
      closers.pop().run();
    }
  }
}
