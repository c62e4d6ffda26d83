package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.SfnodeClient;
import io.github.sfnode.sfnode.node.SfnodeNode;
import java.util.function.Supplier;
import javax.sql.DataSource;
import org.springframework.boot.autoconfigure.condition.ConditionalOnMissingBean;
import org.springframework.context.ApplicationContext;
import org.springframework.context.annotation.Bean;
import org.springframework.context.annotation.Conditional;
import org.springframework.context.annotation.Configuration;
import org.springframework.context.annotation.Lazy;
import org.springframework.core.env.Environment;

/** Chooses the source of IDs. It does so at run time, so that an AOT build needs no address. */
@Configuration(proxyBeanMethods = false)
final class IssuerConfiguration {
  @Bean
  static LastToClose sfnodeLastToClose() {
    return new LastToClose();
  }

  @Bean(destroyMethod = "")
  @Lazy(false)
  Issuer sfnodeIssuer(
      SfnodeProperties properties,
      Declarations declared,
      ApplicationContext context,
      LastToClose lastToClose) {
    Environment environment = context.getEnvironment();
    Mode mode = Mode.of(environment);
    if (mode == Mode.TEST || mode == Mode.LOCAL) {
      Source source =
          mode == Mode.TEST
              ? StandIns.forTests(context, declared)
              : StandIns.forLaptops(context, declared);
      return opened(new Issuer(mode, () -> source, false));
    }
    if (mode == Mode.NODE && Mode.isSet(environment, "sfnode.urls")) {
      throw new IllegalStateException(
          "sfnode.zookeeper and sfnode.urls are set; want only one of the two");
    }
    Issuer issuer = onOwnBean(mode, declared, context);
    if (issuer == null) {
      issuer = onProperties(mode, properties, declared, context);
      lastToClose.add(issuer::close);
    } else if (issuer.mode == Mode.NODE
        && properties.getCounterStore() == SfnodeProperties.CounterStore.JDBC) {
      throw new IllegalStateException(
          "sfnode.counter-store does not reach the application's own SfnodeNode; call counterStore on its builder");
    }
    if (issuer.mode == Mode.NEITHER) {
      return issuer;
    }
    lastToClose.add(Snapshots.follow(issuer, context));
    return Snapshots.planned(environment) || Snapshots.training() ? issuer : opened(issuer);
  }

  private static Issuer opened(Issuer issuer) {
    issuer.open();
    return issuer;
  }

  private static Issuer onProperties(
      Mode mode, SfnodeProperties properties, Declarations declared, ApplicationContext context) {
    Supplier<Supplier<Source>> prepare =
        () -> {
          Placeholders.refuseUnset(context.getEnvironment());
          if (mode == Mode.DAEMONS) {
            return DaemonSource.prepare(properties, declared);
          }
          DaemonSettings.refuseIgnored(context.getEnvironment());
          return NodeSource.prepare(
              properties, declared, context.getBeanProvider(DataSource.class));
        };
    if (Snapshots.training()) { // the address may be a placeholder, and is hardly ever needed
      return new Issuer(mode, () -> prepare.get().get(), false);
    }
    boolean background =
        mode == Mode.NODE
            && properties.getNode().getStartup() == SfnodeProperties.Startup.BACKGROUND;
    return new Issuer(mode, mode == Mode.NEITHER ? null : prepare.get(), background);
  }

  /** Returns null unless the application has defined a node or client that is to be used. */
  private static Issuer onOwnBean(Mode mode, Declarations declared, ApplicationContext context) {
    SfnodeNode node = own(context, SfnodeNode.class, NodeBean.class);
    SfnodeClient client = own(context, SfnodeClient.class, ClientBean.class);
    if (mode == Mode.NEITHER && node != null && client != null) {
      throw new IllegalStateException(
          "there is both an SfnodeNode and an SfnodeClient bean; to choose, set sfnode.zookeeper or sfnode.urls");
    }
    Issuer issuer;
    if (node != null && mode != Mode.DAEMONS) {
      issuer = new Issuer(Mode.NODE, () -> new NodeSource(node, declared), false);
    } else if (client != null && mode != Mode.NODE) {
      issuer = new Issuer(Mode.DAEMONS, () -> new DaemonSource(client, declared), false);
    } else {
      return null;
    }
    lend(issuer, context.getEnvironment());
    return issuer;
  }

  private static <T> T own(ApplicationContext context, Class<T> type, Class<?> starters) {
    return context.getBeanNamesForType(starters).length > 0
        ? null
        : context.getBeanProvider(type).getIfUnique();
  }

  private static Source lend(Issuer issuer, Environment environment) {
    if (Snapshots.planned(environment)) {
      throw Snapshots.refusal();
    }
    return issuer.lend();
  }

  /** It is lazy, so that the issuer learns whether the application wants the node itself. */
  @Configuration(proxyBeanMethods = false)
  @Conditional(Mode.MayBeNode.class)
  @ConditionalOnMissingBean(SfnodeNode.class)
  static final class NodeBean {
    @Bean(destroyMethod = "")
    @Lazy
    SfnodeNode sfnodeNode(Issuer issuer, Environment environment) {
      return issuer.mode == Mode.NODE ? ((NodeSource) lend(issuer, environment)).node : null;
    }
  }

  @Configuration(proxyBeanMethods = false)
  @Conditional(Mode.MayBeDaemons.class)
  @ConditionalOnMissingBean(SfnodeClient.class)
  static final class ClientBean {
    @Bean(destroyMethod = "")
    @Lazy
    SfnodeClient sfnodeClient(Issuer issuer, Environment environment) {
      return issuer.mode == Mode.DAEMONS ? ((DaemonSource) lend(issuer, environment)).client : null;
    }
  }
}
