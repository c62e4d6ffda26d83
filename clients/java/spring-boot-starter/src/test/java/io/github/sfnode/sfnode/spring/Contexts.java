package io.github.sfnode.sfnode.spring;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.PrintWriter;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import org.springframework.boot.autoconfigure.AutoConfigurations;
import org.springframework.boot.test.context.runner.ApplicationContextRunner;

/** What the tests share. */
final class Contexts {
  private static final ServerSocket UNANSWERED = listen();

  /** The address of a server that never answers. */
  static final String SILENT = "127.0.0.1:" + UNANSWERED.getLocalPort();

  private Contexts() {}

  private static ServerSocket listen() {
    try {
      return new ServerSocket(0, 100, InetAddress.getLoopbackAddress());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static ApplicationContextRunner with(String... properties) {
    return new ApplicationContextRunner()
        .withConfiguration(AutoConfigurations.of(SfnodeAutoConfiguration.class))
        .withPropertyValues(properties);
  }

  /** Returns all that the failure to start prints. */
  static String failure(String... properties) {
    return failure(with(properties));
  }

  static String failure(ApplicationContextRunner application) {
    StringWriter trace = new StringWriter();
    application.run(
        context -> {
          assertThat(context).hasFailed();
          context.getStartupFailure().printStackTrace(new PrintWriter(trace));
        });
    return trace.toString();
  }
}
