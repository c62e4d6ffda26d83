package io.github.sfnode.sfnode.spring;

import org.springframework.beans.factory.support.BeanDefinitionRegistry;
import org.springframework.beans.factory.support.RootBeanDefinition;
import org.springframework.boot.autoconfigure.ImportAutoConfiguration;
import org.springframework.context.ApplicationContextInitializer;
import org.springframework.context.ConfigurableApplicationContext;
import org.springframework.core.env.Profiles;

/** Under the test profile, brings the starter into every slice, such as WebMvcTest. */
final class TestProfileInitializer
    implements ApplicationContextInitializer<ConfigurableApplicationContext> {
  @Override
  public void initialize(ConfigurableApplicationContext context) {
    if (context.getEnvironment().acceptsProfiles(Profiles.of(Mode.TEST_PROFILE))
        && context instanceof BeanDefinitionRegistry
        && !context.containsBeanDefinition(Starter.class.getName())) {
      ((BeanDefinitionRegistry) context)
          .registerBeanDefinition(Starter.class.getName(), new RootBeanDefinition(Starter.class));
    }
  }

  @ImportAutoConfiguration(SfnodeAutoConfiguration.class)
  static final class Starter {}
}
