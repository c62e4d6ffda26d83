package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.SfnodeNode;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.core.env.Environment;
import org.springframework.util.StringUtils;

/** The node that joins the cluster at sfnode.zookeeper. */
@Configuration(proxyBeanMethods = false)
@Conditional(Mode.IsNode.class)
final class NodeConfiguration {
  private static final Pattern RANGE = Pattern.compile("(\\d{1,10}) *- *(\\d{1,10})");

  @Bean(destroyMethod = "")
  @ConditionalOnMissingBean
  SfnodeNode sfnodeNode(
      SfnodeProperties properties, Environment environment, LastToClose lastToClose) {
    DaemonSettings.refuseIgnored(environment);
    String zookeeper = String.join(",", properties.getZookeeper());
    SfnodeNode.Builder builder = Setting.hidden("zookeeper", () -> SfnodeNode.builder(zookeeper));
    SfnodeProperties.Node settings = properties.getNode();
    configure(builder, settings);
    try {
      // The one check that has to wait for all settings is that against the outage budget.
      SfnodeNode node =
          Setting.shown("node.min-reservation", settings.getMinReservation(), builder::join);
      lastToClose.add(node::close);
      return node;
    } catch (SfnodeException e) {
      String message = "cannot join with sfnode.zookeeper and sfnode.node.*: " + e.getMessage();
      throw new SfnodeException(e.reason(), e.code().orElse(null), message, e);
    }
  }

  private static void configure(SfnodeNode.Builder builder, SfnodeProperties.Node settings) {
    // An empty name is refused, not taken as "default": that could be another cluster.
    Setting.apply("node.cluster", settings.getCluster(), name -> builder.cluster(name.trim()));
    Setting.apply("node.name", settings.getName(), name -> builder.name(name.trim()));
    Setting.apply("node.layout", settings.getLayout(), text -> builder.layout(Layout.parse(text)));
    Setting.apply("node.workers", settings.getWorkers(), text -> setWorkers(builder, text));
    Setting.apply("node.worker-id", settings.getWorkerId(), builder::workerId);
    Setting.apply("node.outage-budget", settings.getOutageBudget(), builder::outageBudget);
    Setting.apply("node.min-reservation", settings.getMinReservation(), builder::minReservation);
    Setting.apply("node.max-clock-skew", settings.getMaxClockSkew(), builder::maxClockSkew);
    Setting.apply("node.session-timeout", settings.getSessionTimeout(), builder::sessionTimeout);
    Setting.apply("node.join-timeout", settings.getJoinTimeout(), builder::joinTimeout);
    Setting.apply("node.acl", settings.getAcl(), builder::acl);
    builder.noCreate(settings.isNoCreate());
    if (StringUtils.hasText(settings.getAuth())) {
      Setting.hidden("node.auth", () -> builder.auth(settings.getAuth()));
    }
  }

  private static void setWorkers(SfnodeNode.Builder builder, String text) {
    Matcher range = RANGE.matcher(text.trim());
    if (!range.matches()) {
      throw new IllegalArgumentException("want a range such as 512-1023");
    }
    builder.workers(Integer.parseInt(range.group(1)), Integer.parseInt(range.group(2)));
  }
}
