package io.github.sfnode.sfnode.spring;

import java.util.List;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.env.Environment;
import org.springframework.core.env.Profiles;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** Where the properties say that IDs come from. */
enum Mode {
  NODE,
  DAEMONS,
  TEST,
  NEITHER,
  BOTH;

  static final String TEST_PROFILE = "sfnode-test";

  static Mode of(Environment environment) {
    if (environment.acceptsProfiles(Profiles.of(TEST_PROFILE))) {
      return TEST;
    }
    boolean node = isSet(environment, "sfnode.zookeeper");
    if (isSet(environment, "sfnode.urls")) {
      return node ? BOTH : DAEMONS;
    }
    return node ? NODE : NEITHER;
  }

  /** Unlike @ConditionalOnProperty, this sees a YAML list, and takes an empty value as none. */
  private static boolean isSet(Environment environment, String name) {
    List<String> values =
        Binder.get(environment).bind(name, Bindable.listOf(String.class)).orElse(null);
    return values != null && values.stream().anyMatch(StringUtils::hasText);
  }

  static final class IsNode implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata bean) {
      return of(context.getEnvironment()) == NODE;
    }
  }

  static final class IsDaemons implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata bean) {
      return of(context.getEnvironment()) == DAEMONS;
    }
  }
}
