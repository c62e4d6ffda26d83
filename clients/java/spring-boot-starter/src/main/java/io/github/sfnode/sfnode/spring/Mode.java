package io.github.sfnode.sfnode.spring;

import java.util.List;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.context.annotation.Condition;
import org.springframework.context.annotation.ConditionContext;
import org.springframework.core.SpringProperties;
import org.springframework.core.env.Environment;
import org.springframework.core.env.Profiles;
import org.springframework.core.type.AnnotatedTypeMetadata;
import org.springframework.util.StringUtils;

/** Where the properties say that IDs come from. */
enum Mode {
  NODE,
  DAEMONS,
  TEST,
  LOCAL,
  NEITHER;

  static final String TEST_PROFILE = "sfnode-test";
  static final String LOCAL_PROFILE = "sfnode-local";

  static Mode of(Environment environment) {
    if (environment.acceptsProfiles(Profiles.of(TEST_PROFILE))) {
      return TEST;
    }
    if (environment.acceptsProfiles(Profiles.of(LOCAL_PROFILE))) {
      return LOCAL;
    }
    if (isSet(environment, "sfnode.zookeeper")) {
      return NODE;
    }
    return isSet(environment, "sfnode.urls") ? DAEMONS : NEITHER;
  }

  /** Unlike @ConditionalOnProperty, this sees a YAML list, and takes an empty value as none. */
  static boolean isSet(Environment environment, String name) {
    List<String> values =
        Binder.get(environment).bind(name, Bindable.listOf(String.class)).orElse(null);
    return values != null && values.stream().anyMatch(StringUtils::hasText);
  }

  void require() {
    if (this == NEITHER) {
      throw new IllegalStateException(
          String.format(
              "set sfnode.zookeeper to run a node, or sfnode.urls to call daemons; or activate the profile %s in tests, and %s on a laptop",
              TEST_PROFILE, LOCAL_PROFILE));
    }
  }

  static boolean isAotBuild() {
    return SpringProperties.getFlag("spring.aot.processing");
  }

  /** An AOT build fixes conditions before the address is known, so it keeps the beans of both. */
  private boolean mayApply(ConditionContext context) {
    return of(context.getEnvironment()) == this || isAotBuild();
  }

  static final class MayBeNode implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata bean) {
      return NODE.mayApply(context);
    }
  }

  static final class MayBeDaemons implements Condition {
    @Override
    public boolean matches(ConditionContext context, AnnotatedTypeMetadata bean) {
      return DAEMONS.mayApply(context);
    }
  }
}
