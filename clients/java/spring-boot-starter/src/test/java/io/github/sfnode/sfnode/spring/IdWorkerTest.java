package io.github.sfnode.sfnode.spring;

import static io.github.sfnode.sfnode.spring.Contexts.with;
import static org.assertj.core.api.Assertions.assertThat;

import com.baomidou.mybatisplus.core.incrementer.IdentifierGenerator;
import com.baomidou.mybatisplus.core.toolkit.IdWorker;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.Test;
import org.springframework.beans.factory.DisposableBean;
import org.springframework.beans.factory.InitializingBean;
import org.springframework.boot.LazyInitializationBeanFactoryPostProcessor;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** MyBatis-Plus's static IdWorker, while there is no SqlSessionFactory. */
class IdWorkerTest {
  private static ApplicationContextRunner lazy(ApplicationContextRunner application) {
    return application.withInitializer(
        context ->
            context.addBeanFactoryPostProcessor(new LazyInitializationBeanFactoryPostProcessor()));
  }

  @Test
  void theFirstBeanGetsSfnodesIds() {
    with()
        .withBean(AtomicLong.class, () -> new AtomicLong(IdWorker.getId()))
        .withBean(SfnodeIds.class, () -> () -> 11)
        .run(context -> assertThat(context.getBean(AtomicLong.class).get()).isEqualTo(11));
  }

  @Test
  void aLeftoverInitSequenceIsUndone() {
    with()
        .withBean(SfnodeIds.class, () -> () -> 15)
        .withBean("leftover", InitializingBean.class, () -> () -> IdWorker.initSequence(1, 1))
        .withBean(AtomicLong.class, () -> new AtomicLong(IdWorker.getId()))
        .run(context -> assertThat(context.getBean(AtomicLong.class).get()).isEqualTo(15));
  }

  @Test
  void aContextThatClosesHandsItBack() {
    with()
        .withBean(SfnodeIds.class, () -> () -> 16)
        .run(
            first -> {
              with()
                  .withBean(SfnodeIds.class, () -> () -> 17)
                  .run(second -> assertThat(IdWorker.getId()).isEqualTo(17));
              assertThat(IdWorker.getId()).isEqualTo(16);
            });
  }

  @Test
  void aVersionThatTakesNoGeneratorIsRefused() {
    ApplicationContextRunner old =
        with("spring.profiles.active=sfnode-test")
            .withClassLoader(new FilteredClassLoader(IdentifierGenerator.class));
    assertThat(Contexts.failure(old)).contains("MyBatis-Plus 3.3.0 or later");
  }

  @Test
  void aLazyApplicationGetsSfnodesIds() {
    lazy(with())
        .withBean(SfnodeIds.class, () -> () -> 12)
        .run(context -> assertThat(IdWorker.getId()).isEqualTo(12));
  }

  @Test
  void theFirstCallMayComeAtShutdown() {
    AtomicLong last = new AtomicLong();
    lazy(with())
        .withBean(SfnodeIds.class, () -> () -> 13)
        .withBean("farewell", DisposableBean.class, () -> () -> last.set(IdWorker.getId()))
        .run(context -> assertThat(context.getBean("farewell")).isNotNull());
    assertThat(last.get()).isEqualTo(13);
  }

  @Test
  void theApplicationsOwnGeneratorServesFromTheStart() {
    with("spring.profiles.active=sfnode-test")
        .withBean(AtomicLong.class, () -> new AtomicLong(IdWorker.getId()))
        .withBean(IdentifierGenerator.class, () -> entity -> 14L)
        .run(context -> assertThat(context.getBean(AtomicLong.class).get()).isEqualTo(14));
  }
}
