package io.github.sfnode.sfnode.spring;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Arrays;
import java.util.Collections;
import java.util.regex.Pattern;
import org.apache.commons.logging.LogFactory;
import org.springframework.boot.cloud.CloudPlatform;
import org.springframework.context.ApplicationContext;
import org.springframework.core.env.Environment;
import org.springframework.util.ClassUtils;

/** Gives the two profiles their {@link LocalSource}, and keeps them out of production. */
final class StandIns {
  /** Where Maven, Gradle, IntelliJ IDEA and Eclipse put compiled classes. */
  private static final Pattern BUILD_OUTPUT =
      Pattern.compile("^file:.*/(target/classes|build/classes|out/production|bin/main)/");

  private static final Pattern TEST_RUNNER =
      Pattern.compile("org\\.(junit|testng|springframework\\.(boot\\.)?test)\\.");

  private StandIns() {}

  static Source forTests(ApplicationContext context, Declarations declared) {
    admit(
        Mode.TEST_PROFILE,
        ClassUtils.isPresent(
                "org.springframework.test.context.TestContext", context.getClassLoader())
            && (isStartedByATest() || isOnALaptop(context)),
        "is only for tests, with spring-test on the class path");
    return new LocalSource(declared, null);
  }

  static Source forLaptops(ApplicationContext context, Declarations declared) {
    Environment environment = context.getEnvironment();
    admit(
        Mode.LOCAL_PROFILE,
        isOnALaptop(context),
        "is only for a run from an IDE, Maven or Gradle, and this application is packaged or on a cloud platform");
    String home = System.getProperty("user.home") + "/.local/state";
    Path state = Paths.get(environment.getProperty("XDG_STATE_HOME", home), "sfnode");
    return new LocalSource(declared, state.resolve("local-counters.properties"));
  }

  /** The class path cannot tell: many builds package spring-test by mistake. */
  private static boolean isStartedByATest() {
    return Arrays.stream(new Throwable().getStackTrace())
        .anyMatch(frame -> TEST_RUNNER.matcher(frame.getClassName()).lookingAt());
  }

  private static boolean isOnALaptop(ApplicationContext context) {
    CloudPlatform platform = CloudPlatform.getActive(context.getEnvironment());
    return (platform == null || platform == CloudPlatform.NONE) && runsFromItsBuild(context);
  }

  private static boolean runsFromItsBuild(ApplicationContext context) {
    try {
      return Collections.list(context.getClassLoader().getResources("")).stream()
          .anyMatch(root -> BUILD_OUTPUT.matcher(root.toString()).find());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void admit(String profile, boolean allowed, String otherwise) {
    if (!allowed) {
      throw new IllegalStateException(
          String.format(
              "the profile %s %s; its IDs are unique only in one JVM, so remove the profile",
              profile, otherwise));
    }
    LogFactory.getLog(StandIns.class)
        .warn("The profile " + profile + " is active: IDs are unique only in this JVM.");
  }
}
