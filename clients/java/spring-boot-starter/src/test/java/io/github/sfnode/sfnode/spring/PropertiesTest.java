package io.github.sfnode.sfnode.spring;

import static io.github.sfnode.sfnode.spring.Contexts.SILENT;
import static io.github.sfnode.sfnode.spring.Contexts.failure;
import static io.github.sfnode.sfnode.spring.Contexts.with;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.github.sfnode.sfnode.SfnodeClient;
import java.io.IOException;
import java.io.InputStream;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import org.springframework.boot.test.context.FilteredClassLoader;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;
import org.springframework.context.annotation.AnnotationConfigApplicationContext;
import org.springframework.core.env.StandardEnvironment;
import org.springframework.core.env.SystemEnvironmentPropertySource;
import org.springframework.util.StreamUtils;

class PropertiesTest {
  private static final String URLS = "sfnode.urls=http://" + SILENT;
  private static final String ZOOKEEPER = "sfnode.zookeeper=" + SILENT;

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sfnode.clinet.timeout=1s",
        "sfnode.client.timeout=soon",
        "sfnode.client.timeout=2h",
        "sfnode.client.failover-after=0",
        "sfnode.client.max-age=-1s",
        "sfnode.client.name=\u8ba2\u5355",
        "sfnode.client.segment-reserve[orders]=-1",
      })
  void aWrongClientPropertyIsNamed(String property) {
    assertThat(failure(URLS, property)).contains(property.split("=")[0]);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sfnode.cluster=orders",
        "sfnode.node.cluster=",
        "sfnode.node.name=",
        "sfnode.node.layout=twiter",
        "sfnode.node.workers=512",
        "sfnode.node.workers=9-1",
        "sfnode.node.workers=0-9999999999",
        "sfnode.node.worker-id=-1",
        "sfnode.node.no-create=perhaps",
        "sfnode.node.outage-budget=600",
        "sfnode.node.min-reservation=1h",
        "sfnode.node.max-clock-skew=-1s",
        "sfnode.node.session-timeout=0",
        "sfnode.node.join-timeout=0",
        "sfnode.node.acl=everyone",
        "sfnode.node.startup=later",
        "sfnode.node.state-dir=a\0b",
        "sfnode.counter-store=jdbc",
      })
  void aWrongNodePropertyIsNamed(String property) {
    assertThat(failure(ZOOKEEPER, property)).contains(property.split("=")[0]);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "sfnode.counters.order.format=ORD{yyyyMMdd}-{n}",
        "sfnode.counters.order.format=ORD",
        "sfnode.counters.order.zone=Mars/Olympus",
        "sfnode.counters.order.zone=UTC",
        "sfnode.counters.order.start=0",
        "sfnode.counters.order.step=0",
      })
  void aWrongCounterIsNamed(String property) {
    assertThat(failure(URLS, property)).contains("sfnode.counters.order");
  }

  @Test
  void aPlaceholderThatIsNotSetIsNamed() {
    assertThat(failure(ZOOKEEPER, "sfnode.node.cluster=ids-${NO_CLUSTER}"))
        .contains("sfnode.node.cluster has the placeholder ${NO_CLUSTER}");
    assertThat(failure(ZOOKEEPER + "/${NO_ROOT}")).contains("${NO_ROOT}, which");
    assertThat(failure(ZOOKEEPER, "sfnode.node.auth=digest:${NO_USER}:hunter2"))
        .contains("${NO_USER}, which")
        .doesNotContain("hunter2");
    with("spring.profiles.active=sfnode-test", "sfnode.zookeeper=${NO_ZK}")
        .run(context -> assertThat(context).hasNotFailed());
  }

  @Test
  void aStartInTheBackgroundStillChecksTheSettings() {
    assertThat(
            failure(ZOOKEEPER, "sfnode.node.startup=background", "sfnode.node.min-reservation=1h"))
        .contains("sfnode.node.min-reservation");
  }

  @Test
  void theLaptopProfileRunsOnlyFromABuildDirectory(@TempDir Path project) throws IOException {
    ApplicationContextRunner local =
        with("spring.profiles.active=sfnode-local", "XDG_STATE_HOME=" + project, ZOOKEEPER);
    ApplicationContextRunner laptop =
        local.withClassLoader(rootedAt(project.resolve("target/classes")));
    laptop.run(context -> assertThat(context.getBean(SfnodeCounters.class).nextId("a")).isOne());
    assertThat(project.resolve("sfnode/local-counters.properties")).content().contains("a=1");
    laptop.run(
        context -> assertThat(context.getBean(SfnodeCounters.class).nextId("a")).isEqualTo(2));

    assertThat(failure(laptop.withPropertyValues("spring.main.cloud-platform=kubernetes")))
        .contains("sfnode-local is only for");
    assertThat(failure(local.withClassLoader(rootedAt(project.resolve("app/BOOT-INF/classes")))))
        .contains("sfnode-local is only for");
  }

  @Test
  void theTestProfileIsRefusedInAJarThatHoldsSpringTest(@TempDir Path image) throws IOException {
    AnnotationConfigApplicationContext production = new AnnotationConfigApplicationContext();
    production.setClassLoader(rootedAt(image.resolve("BOOT-INF/classes")));
    production.getEnvironment().setActiveProfiles("sfnode-test");
    production.register(SfnodeAutoConfiguration.class);
    // No test is on the stack of another thread.
    assertThatThrownBy(
            CompletableFuture.runAsync(production::refresh, start -> new Thread(start).start())
                ::join)
        .hasStackTraceContaining("sfnode-test is only for tests");
  }

  private static ClassLoader rootedAt(Path classes) throws IOException {
    URL root = Files.createDirectories(classes).toUri().toURL();
    return new ClassLoader(PropertiesTest.class.getClassLoader()) {
      @Override
      public Enumeration<URL> getResources(String name) throws IOException {
        return name.isEmpty()
            ? Collections.enumeration(Collections.singleton(root))
            : super.getResources(name);
      }
    };
  }

  @Test
  void aWrongSecretIsNamedButNotShown() {
    assertThat(failure(ZOOKEEPER, "sfnode.node.auth=me:hunter2"))
        .contains("sfnode.node.auth")
        .doesNotContain("hunter2");
    assertThat(failure("sfnode.urls=http://me:hunter2@" + SILENT))
        .contains("sfnode.urls")
        .doesNotContain("hunter2");
    assertThat(failure(URLS, "sfnode.client.token=hunter2\u00e9"))
        .contains("sfnode.client.token")
        .doesNotContain("hunter2");
  }

  @Test
  void aTokenFileIsReadAtTheStart(@TempDir Path directory) throws IOException {
    Path file = directory.resolve("hunter2");
    String property = "sfnode.client.token-file=" + file;
    assertThat(failure(URLS, property))
        .contains("sfnode.client.token-file", "missing")
        .doesNotContain("hunter2");
    Files.write(file, "s3cret\n".getBytes(UTF_8));
    with(URLS, property).run(context -> assertThat(context).hasSingleBean(SfnodeClient.class));
    assertThat(failure(URLS, property, "sfnode.client.token=other")).contains("not both");
  }

  @Test
  void exactlyOneSourceIsNeeded() {
    assertThat(failure()).contains("set sfnode.zookeeper", "sfnode.urls", "sfnode-test");
    assertThat(failure("sfnode.zookeper=" + SILENT)).contains("sfnode.zookeper");
    assertThat(failure(URLS, ZOOKEEPER)).contains("only one of the two");
  }

  @Test
  void aListCountsAndAnEmptyValueDoesNot() {
    with("sfnode.urls[0]=http://" + SILENT, "sfnode.zookeeper=", "sfnode.client.token=")
        .run(context -> assertThat(context).hasSingleBean(SfnodeClient.class));
  }

  @Test
  void theTestProfileOverridesTheSources() {
    with("spring.profiles.active=sfnode-test", URLS, ZOOKEEPER)
        .run(
            context -> {
              SfnodeIds ids = context.getBean(SfnodeIds.class);
              assertThat(ids.nextId()).isPositive().isLessThan(ids.nextId());
              assertThat(context).doesNotHaveBean(SfnodeClient.class);
            });
  }

  @Test
  void theTestProfileIsRefusedOutsideTests() {
    ApplicationContextRunner production =
        with("spring.profiles.active=sfnode-test", ZOOKEEPER)
            .withClassLoader(new FilteredClassLoader("org.springframework.test"));
    assertThat(failure(production)).contains("sfnode-test is only for tests");
  }

  @ParameterizedTest
  @CsvSource({
    "SFNODE_ZK, SILENT/other, sfnode.zookeeper",
    "SFNODE_CLUSTER, orders, sfnode.node.cluster",
    "SFNODE_NO_CREATE, true, sfnode.node.no-create",
    "SFNODE_LAYOUT, js53, sfnode.node.layout",
    "SFNODE_WORKERS, 512-1023, sfnode.node.workers",
    "SFNODE_WORKER_ID, 5, sfnode.node.worker-id",
    "SFNODE_NAME, api-1, sfnode.node.name",
    "SFNODE_OUTAGE_BUDGET, 5m, sfnode.node.outage-budget",
    "SFNODE_MIN_RESERVATION, 1m, sfnode.node.min-reservation",
    "SFNODE_MAX_CLOCK_SKEW, 1s, sfnode.node.max-clock-skew",
  })
  void aDaemonsVariableIsNotIgnored(String variable, String value, String property) {
    Map<String, Object> variables = new HashMap<>();
    variables.put(variable, value.replace("SILENT", SILENT));
    // A node that passes the check stops at this ACL, before it connects.
    ApplicationContextRunner application =
        with("sfnode.node.acl=everyone")
            .withInitializer(
                context ->
                    context
                        .getEnvironment()
                        .getPropertySources()
                        .addLast(
                            new SystemEnvironmentPropertySource(
                                StandardEnvironment.SYSTEM_ENVIRONMENT_PROPERTY_SOURCE_NAME,
                                variables)));
    ApplicationContextRunner node = application.withPropertyValues(ZOOKEEPER);
    assertThat(failure(node)).contains(variable, "set " + property);
    assertThat(failure(node.withPropertyValues(property + "=${" + variable + "}")))
        .contains("sfnode.node.acl")
        .doesNotContain("daemon's setting");

    variables.put(
        property.replaceAll("[.-]", "_").toUpperCase(Locale.ROOT), variables.get(variable));
    ApplicationContextRunner advised = variable.equals("SFNODE_ZK") ? application : node;
    assertThat(failure(advised)).contains("sfnode.node.acl").doesNotContain("daemon's setting");
  }

  @Test
  void idesFindEachPropertyExplained() throws IOException {
    StringBuilder metadata = new StringBuilder();
    for (URL url :
        Collections.list(
            getClass()
                .getClassLoader()
                .getResources("META-INF/spring-configuration-metadata.json"))) {
      try (InputStream in = url.openStream()) {
        metadata.append(StreamUtils.copyToString(in, UTF_8));
      }
    }
    for (String name :
        new String[] {
          "sfnode.zookeeper",
          "sfnode.urls",
          "sfnode.client.segment-reserve",
          "management.health.sfnode.enabled"
        }) {
      assertThat(metadata).containsPattern("\"name\": \"" + name + "\",[^}]*\"description\"");
    }
  }
}
