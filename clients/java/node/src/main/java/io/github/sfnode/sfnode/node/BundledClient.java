package io.github.sfnode.sfnode.node;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.Collections;
import org.apache.zookeeper.Watcher;
import org.apache.zookeeper.ZooKeeper;
import org.apache.zookeeper.client.StaticHostProvider;
import org.apache.zookeeper.client.ZKClientConfig;
import org.apache.zookeeper.server.auth.DigestLoginModule;

/**
 * Opens the ZooKeeper client that the jar holds under other names. The JVM's settings for TLS and
 * JAAS name the original classes, so they are translated here.
 */
final class BundledClient {
  /** What the build puts before the name of a bundled class. */
  private static final String PREFIX = "io.github.sfnode.sfnode.bundled.";

  private static final String FIPS_MODE = "zookeeper.fips-mode";

  /** The default of 1 MB is too little for a list of 50,000 counters. */
  private static final int LARGEST_REPLY = 64 << 20;

  private BundledClient() {}

  static String originalName(String bundled) {
    return bundled.replace(PREFIX, "");
  }

  static ZooKeeper open(
      String server, InetSocketAddress address, int sessionTimeout, Watcher watcher)
      throws IOException {
    ZKClientConfig config = new ZKClientConfig();
    boolean tls = config.getBoolean(ZKClientConfig.SECURE_CLIENT);
    config.setProperty(
        ZKClientConfig.ZOOKEEPER_CLIENT_CNXN_SOCKET,
        tls ? "ClientCnxnSocketNetty" : "ClientCnxnSocketNIO");
    config.setProperty("zookeeper.ssl.sslProvider", "JDK"); // the jar has no native code
    if (!tls && System.getProperty(FIPS_MODE) == null) {
      // Without TLS, all that this default does is to skip a DIGEST-MD5 login that JAAS asks for.
      config.setProperty(FIPS_MODE, "false");
    }
    if (System.getProperty(ZKClientConfig.JUTE_MAXBUFFER) == null) {
      config.setProperty(ZKClientConfig.JUTE_MAXBUFFER, String.valueOf(LARGEST_REPLY));
    }
    // The client's threads inherit the loader, and JAAS finds login modules through it.
    Thread thread = Thread.currentThread();
    ClassLoader applications = thread.getContextClassLoader();
    thread.setContextClassLoader(new LoginModules(applications));
    try {
      StaticHostProvider only =
          new StaticHostProvider(
              Collections.singleton(address), name -> new InetAddress[] {address.getAddress()});
      return new ZooKeeper(server, sessionTimeout, watcher, false, only, config);
    } finally {
      thread.setContextClassLoader(applications);
    }
  }

  /** Offers DigestLoginModule under its original name, if the application has no such class. */
  private static final class LoginModules extends ClassLoader {
    LoginModules(ClassLoader applications) {
      super(applications);
    }

    @Override
    protected Class<?> findClass(String name) throws ClassNotFoundException {
      String bundled = DigestLoginModule.class.getName();
      if (!name.equals(originalName(bundled))) {
        throw new ClassNotFoundException(name);
      }
      ByteArrayOutputStream file = new ByteArrayOutputStream();
      try (InputStream in =
          DigestLoginModule.class.getResourceAsStream("DigestLoginModule.class")) {
        for (int b = in.read(); b >= 0; b = in.read()) {
          file.write(b);
        }
      } catch (IOException e) {
        throw new ClassNotFoundException(name, e);
      }
      byte[] renamed =
          new String(file.toByteArray(), ISO_8859_1)
              .replace(constant(bundled), constant(name))
              .getBytes(ISO_8859_1);
      return defineClass(name, renamed, 0, renamed.length);
    }

    /** A class's name as a class file holds it: two bytes of length, and then the path. */
    private static String constant(String name) {
      return "\0" + (char) name.length() + name.replace('.', '/');
    }
  }
}
