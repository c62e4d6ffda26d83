package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeClient;
import io.github.sfnode.sfnode.node.SfnodeNode;
import org.apache.commons.logging.LogFactory;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.boot.autoconfigure.AutoConfigureBefore;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.boot.context.properties.EnableConfigurationProperties;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Import;
import org.springframework.context.annotation.Lazy;
import org.springframework.util.ClassUtils;

/** Provides {@link SfnodeIds}, and connects it to the frameworks that are on the class path. */
@Configuration(proxyBeanMethods = false)
// Under Spring Cloud, MyBatis-Plus adds a generator of its own unless there is one already.
@AutoConfigureBefore(
    name = {
      "com.baomidou.mybatisplus.autoconfigure.IdentifierGeneratorAutoConfiguration",
      "com.baomidou.mybatisplus.autoconfigure.MybatisPlusAutoConfiguration"
    })
@EnableConfigurationProperties(SfnodeProperties.class)
@Import({
  NodeConfiguration.class,
  ClientConfiguration.class,
  JpaConfiguration.class,
  MybatisPlusConfiguration.class,
  HealthConfiguration.class,
  MetersConfiguration.class
})
public final class SfnodeAutoConfiguration {
  @Bean
  static LastToClose sfnodeLastToClose() {
    return new LastToClose();
  }

  /** It asks for the properties so that a misspelt name is reported before a missing one. */
  @Bean
  @Lazy(false)
  @ConditionalOnMissingBean
  SfnodeIds sfnodeIds(
      SfnodeProperties properties,
      ApplicationContext context,
      ObjectProvider<SfnodeNode> node,
      ObjectProvider<SfnodeClient> client) {
    Mode mode = Mode.of(context.getEnvironment());
    if (mode == Mode.NEITHER) {
      mode = ofOwnBean(node.getIfAvailable() != null, client.getIfAvailable() != null);
    }
    switch (mode) {
      case NODE:
        return new CountedIds(mode, node.getObject());
      case DAEMONS:
        return new CountedIds(mode, client.getObject().snowflake());
      case TEST:
        return testIds(context.getClassLoader());
      case BOTH:
        throw new IllegalStateException(
            "sfnode.zookeeper and sfnode.urls are set; want only one of the two");
      default:
        throw new IllegalStateException(
            "set sfnode.zookeeper to run a node, or sfnode.urls to call daemons; in tests, activate the profile "
                + Mode.TEST_PROFILE);
    }
  }

  private static Mode ofOwnBean(boolean node, boolean client) {
    if (node && client) {
      throw new IllegalStateException(
          "there is both an SfnodeNode and an SfnodeClient bean; to choose, set sfnode.zookeeper or sfnode.urls");
    }
    if (node) {
      return Mode.NODE;
    }
    return client ? Mode.DAEMONS : Mode.NEITHER;
  }

  private static SfnodeIds testIds(ClassLoader classes) {
    if (!ClassUtils.isPresent("org.springframework.test.context.TestContext", classes)) {
      throw new IllegalStateException(
          "the profile "
              + Mode.TEST_PROFILE
              + " is only for tests, and spring-test is not on the class path; its IDs are unique only in one JVM, so remove the profile");
    }
    LogFactory.getLog(SfnodeAutoConfiguration.class)
        .warn(
            "The profile "
                + Mode.TEST_PROFILE
                + " is active: IDs are unique only in this JVM. Never use it in production.");
    return new CountedIds(Mode.TEST, new TestIds()::nextId);
  }
}
