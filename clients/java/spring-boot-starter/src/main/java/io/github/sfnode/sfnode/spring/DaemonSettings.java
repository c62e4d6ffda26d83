package io.github.sfnode.sfnode.spring;

import java.util.Collections;
import java.util.List;
import java.util.Locale;
import org.springframework.boot.context.properties.bind.Bindable;
import org.springframework.boot.context.properties.bind.Binder;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/**
 * Catches the daemon's spellings, such as SFNODE_CLUSTER. Spring does not report unknown names
 * among variables and -D options, so the node would quietly join with other settings.
 */
final class DaemonSettings {
  private static final String[] NODE_FLAGS = {
    "cluster",
    "no-create",
    "layout",
    "workers",
    "worker-id",
    "name",
    "outage-budget",
    "min-reservation",
    "max-clock-skew"
  };

  private DaemonSettings() {}

  /** Lets one pass if the starter's property has the same value, as in a shared environment. */
  static void refuseIgnored(Environment environment) {
    check(environment, "sfnode.zk", "sfnode.zookeeper");
    for (String flag : NODE_FLAGS) {
      check(environment, "sfnode." + flag, "sfnode.node." + flag);
    }
  }

  private static void check(Environment environment, String daemons, String starters) {
    String ignored = StringUtils.trimAllWhitespace(environment.getProperty(daemons, ""));
    if (ignored.isEmpty()) {
      return;
    }
    List<String> used =
        Binder.get(environment)
            .bind(starters, Bindable.listOf(String.class))
            .orElse(Collections.emptyList());
    if (!ignored.equals(StringUtils.trimAllWhitespace(String.join(",", used)))) {
      throw new IllegalStateException(
          String.format(
              "%s (%s) is the daemon's setting, which the starter does not read; set %s (%s) to the same value, or remove it",
              variable(daemons), daemons, starters, variable(starters)));
    }
  }

  private static String variable(String property) {
    return property.replace('.', '_').replace('-', '_').toUpperCase(Locale.ROOT);
  }
}
