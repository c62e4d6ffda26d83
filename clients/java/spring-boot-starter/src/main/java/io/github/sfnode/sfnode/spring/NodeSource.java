package io.github.sfnode.sfnode.spring;

import io.github.sfnode.sfnode.Layout;
import io.github.sfnode.sfnode.SfnodeException;
import io.github.sfnode.sfnode.node.Numbers;
import io.github.sfnode.sfnode.node.SfnodeNode;
import java.nio.file.Paths;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.sql.DataSource;
import org.springframework.beans.factory.ObjectProvider;
import org.springframework.util.StringUtils;

/** The node that has joined the cluster at sfnode.zookeeper. */
final class NodeSource implements Source {
  private static final Pattern RANGE = Pattern.compile("(\\d{1,10}) *- *(\\d{1,10})");

  final SfnodeNode node;
  private final Declarations declared;

  NodeSource(SfnodeNode node, Declarations declared) {
    this.node = node;
    this.declared = declared;
    declared.names().forEach(this::declare);
  }

  /** Does no I/O, but lets the node get the counter ready in the background. */
  private void declare(String name) {
    if (declared.isNumber(name)) {
      numbers(name);
    } else {
      node.counter(name, declared.counter(name));
    }
  }

  private Numbers numbers(String name) {
    declared.format(name); // refuses a name that has none
    return node.numbers(declared.settings(name).getFormat(), declared.settings(name).getZone());
  }

  /** Checks the properties, and returns the way to join with them. */
  static Supplier<Source> prepare(
      SfnodeProperties properties, Declarations declared, ObjectProvider<DataSource> databases) {
    String zookeeper = String.join(",", properties.getZookeeper());
    SfnodeNode.Builder builder = Setting.hidden("zookeeper", () -> SfnodeNode.builder(zookeeper));
    SfnodeProperties.Node settings = properties.getNode();
    configure(builder, settings);
    if (properties.getCounterStore() == SfnodeProperties.CounterStore.JDBC) {
      DataSource database = databases.getIfUnique();
      if (database == null) {
        throw new IllegalStateException(
            "sfnode.counter-store=jdbc needs one DataSource bean, or one that is @Primary");
      }
      builder.counterStore(database);
    }
    return () -> {
      SfnodeNode node = join(builder, settings);
      try {
        return new NodeSource(node, declared);
      } catch (RuntimeException e) {
        node.close();
        throw e;
      }
    };
  }

  private static SfnodeNode join(SfnodeNode.Builder builder, SfnodeProperties.Node settings) {
    try {
      // The one check that has to wait for all settings is that against the outage budget.
      return Setting.shown("node.min-reservation", settings.getMinReservation(), builder::join);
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
    if (StringUtils.hasText(settings.getStateDir())) {
      Setting.apply(
          "node.state-dir",
          settings.getStateDir(),
          path -> builder.stateDir(Paths.get(path.trim())));
    }
    builder.noCreate(settings.isNoCreate());
    builder.journal(settings.isJournal());
    builder.allowOverlap(settings.isAllowOverlap());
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

  @Override
  public long nextId() {
    return node.nextId();
  }

  @Override
  public long nextId(String counter) {
    return node.counter(counter).nextId();
  }

  @Override
  public String nextNumber(String number, String key) {
    return key == null ? numbers(number).next() : numbers(number).next(key);
  }

  @Override
  public void close() {
    node.close();
  }
}
