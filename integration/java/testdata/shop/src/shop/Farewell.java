package shop;

import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.config.BeanPostProcessor;
import org.springframework.stereotype.Component;

/** Wants an ID as late as a bean can: it is made before the node, and does not depend on it. */
@Component
class Farewell implements BeanPostProcessor, DisposableBean {
  @Override
  public void destroy() {
    System.out.println("last ID " + IdWorker.getId());
  }
}
