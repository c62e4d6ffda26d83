package io.github.sfnode.sfnode.spring;

import org.crac.Context;
import org.crac.Core;
import org.crac.Resource;
import org.springframework.context.ApplicationContext;
import org.springframework.context.support.DefaultLifecycleProcessor;
import org.springframework.core.SpringProperties;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;
import org.springframework.util.ReflectionUtils;

/** Keeps nodes and clients out of the snapshots of CRaC and Lambda SnapStart. */
final class Snapshots {
  private Snapshots() {}

  /** Tells whether this run ends in a snapshot. Others may get one at any time, through jcmd. */
  static boolean planned(Environment environment) {
    return "snap-start".equals(environment.getProperty("AWS_LAMBDA_INITIALIZATION_TYPE"))
        || onRefresh("spring.context.checkpoint");
  }

  /** Tells whether the JVM ends as soon as its beans are made, as in a training run for CDS. */
  static boolean training() {
    return onRefresh("spring.context.exit");
  }

  /** Spring before 6.1 lacks the constant, and ignores both properties. */
  private static boolean onRefresh(String property) {
    return "onRefresh".equalsIgnoreCase(SpringProperties.getProperty(property))
        && ReflectionUtils.findField(DefaultLifecycleProcessor.class, "ON_REFRESH_VALUE") != null;
  }

  static IllegalStateException refusal() {
    return new IllegalStateException(
        "every copy of a snapshot would issue the same IDs, because the application holds an"
            + " SfnodeNode or SfnodeClient; use only the starter's SfnodeIds and SfnodeCounters");
  }

  /** Has the issuer closed before a snapshot, and opened after a restore. Returns how to stop. */
  static Runnable follow(Issuer issuer, ApplicationContext context) {
    if (ClassUtils.isPresent("org.crac.Core", context.getClassLoader())) {
      return Hook.register(issuer);
    }
    if (planned(context.getEnvironment())) {
      throw new IllegalStateException(
          "this run ends in a snapshot, and sfnode must be told of each restore; add the dependency org.crac:crac");
    }
    return () -> {};
  }

  static final class Hook implements Resource {
    /** Null once the application has stopped. */
    private volatile Issuer issuer;

    Hook(Issuer issuer) {
      this.issuer = issuer;
    }

    /** CRaC holds a hook only weakly. The result keeps it alive. */
    static Runnable register(Issuer issuer) {
      Hook hook = new Hook(issuer);
      Core.getGlobalContext().register(hook);
      return () -> hook.issuer = null;
    }

    @Override
    public void beforeCheckpoint(Context<? extends Resource> context) {
      if (issuer != null) {
        issuer.closeForSnapshot();
      }
    }

    @Override
    public void afterRestore(Context<? extends Resource> context) {
      if (issuer != null) {
        issuer.open();
      }
    }
  }
}
