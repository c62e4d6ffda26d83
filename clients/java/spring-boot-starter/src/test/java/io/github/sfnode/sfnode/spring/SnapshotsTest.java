package io.github.sfnode.sfnode.spring;

import static io.github.sfnode.sfnode.spring.Contexts.SILENT;
import static io.github.sfnode.sfnode.spring.Contexts.failure;
import static io.github.sfnode.sfnode.spring.Contexts.with;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.sfnode.sfnode.SfnodeClient;
import io.github.sfnode.sfnode.node.SfnodeNode;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** The tests call the hook as a JVM with CRaC would. */
class SnapshotsTest {
  private static final String SNAP_START = "AWS_LAMBDA_INITIALIZATION_TYPE=snap-start";

  private static final String URLS = "sfnode.urls=http://" + SILENT;

  @Test
  @EnabledIfSystemProperty(named = "test.zookeeper", matches = ".+")
  void aNodeJoinsAfterEachRestoreAndLeavesBeforeEachSnapshot() {
    String zookeeper = "sfnode.zookeeper=" + System.getProperty("test.zookeeper");
    with(SNAP_START, zookeeper, "sfnode.node.join-timeout=1m")
        .run(
            context -> {
              Issuer issuer = context.getBean(Issuer.class);
              SfnodeIds ids = context.getBean(SfnodeIds.class);
              Snapshots.Hook hook = new Snapshots.Hook(issuer);
              assertThatThrownBy(ids::nextId).hasMessageContaining("no IDs yet");
              hook.afterRestore(null);
              assertThat(ids.nextId()).isPositive();

              SfnodeNode first = issuer.node().get();
              hook.beforeCheckpoint(null);
              assertThatThrownBy(first::nextId).hasMessageContaining("closed");
              assertThatThrownBy(ids::nextId).hasMessageContaining("snapshot");
              hook.afterRestore(null);
              assertThat(ids.nextId()).isPositive();
            });
  }

  @Test
  void aSnapshotIsRefusedWhileTheApplicationHoldsTheSource() {
    with(URLS)
        .run(
            context -> {
              context.getBean(SfnodeClient.class);
              Snapshots.Hook hook = new Snapshots.Hook(context.getBean(Issuer.class));
              assertThatThrownBy(() -> hook.beforeCheckpoint(null))
                  .hasMessageContaining("same IDs");
            });
    ApplicationContextRunner ownClient =
        with(SNAP_START)
            .withBean(SfnodeClient.class, () -> SfnodeClient.builder("http://" + SILENT).build());
    assertThat(failure(ownClient)).contains("same IDs");
  }

  @Test
  void snapStartNeedsTheHooks() {
    assertThat(failure(with(SNAP_START, URLS).withClassLoader(new FilteredClassLoader("org.crac"))))
        .contains("add the dependency org.crac:crac");
  }
}
