package io.github.sfnode.sfnode.node;

import java.util.Locale;
import org.slf4j.ILoggerFactory;
import org.slf4j.IMarkerFactory;
import org.slf4j.Marker;
import org.slf4j.event.Level;
import org.slf4j.helpers.BasicMarkerFactory;
import org.slf4j.helpers.LegacyAbstractLogger;
import org.slf4j.helpers.MessageFormatter;
import org.slf4j.helpers.NOPMDCAdapter;
import org.slf4j.spi.MDCAdapter;
import org.slf4j.spi.SLF4JServiceProvider;

/**
 * Passes the lines of the jar's own copy of SLF4J on to the application's SLF4J, of any version.
 * Without one they go to java.util.logging. It is public only so that SLF4J can make it.
 */
public final class BundledLogs implements SLF4JServiceProvider {
  @Override
  public ILoggerFactory getLoggerFactory() {
    return Forwarder::new;
  }

  @Override
  public IMarkerFactory getMarkerFactory() {
    return new BasicMarkerFactory();
  }

  @Override
  public MDCAdapter getMDCAdapter() {
    return new NOPMDCAdapter();
  }

  @Override
  public String getRequestedApiVersion() {
    return "2.0";
  }

  @Override
  public void initialize() {}

  /** Of the bundled libraries it passes on only warnings and errors. The rest is their routine. */
  private static final class Forwarder extends LegacyAbstractLogger {
    private static final long serialVersionUID = 1;

    private final boolean own;

    Forwarder(String bundled) {
      name = BundledClient.originalName(bundled);
      own = name.equals(bundled);
    }

    @Override
    public boolean isTraceEnabled() {
      return false;
    }

    @Override
    public boolean isDebugEnabled() {
      return false;
    }

    @Override
    public boolean isInfoEnabled() {
      return own;
    }

    @Override
    public boolean isWarnEnabled() {
      return true;
    }

    @Override
    public boolean isErrorEnabled() {
      return true;
    }

    @Override
    protected String getFullyQualifiedCallerName() {
      return Forwarder.class.getName();
    }

    @Override
    protected void handleNormalizedLoggingCall(
        Level level, Marker marker, String pattern, Object[] arguments, Throwable thrown) {
      String message = MessageFormatter.basicArrayFormat(pattern, arguments);
      try {
        Object logger =
            original(org.slf4j.LoggerFactory.class)
                .getMethod("getLogger", String.class)
                .invoke(null, name);
        original(org.slf4j.Logger.class)
            .getMethod(level.name().toLowerCase(Locale.ROOT), String.class, Throwable.class)
            .invoke(logger, message, thrown);
      } catch (ReflectiveOperationException noSlf4j) {
        java.util.logging.Logger.getLogger(name).logp(plain(level), name, null, message, thrown);
      }
    }

    /** The build renames every mention of a bundled class, so only reflection finds the other. */
    private static Class<?> original(Class<?> bundled) throws ClassNotFoundException {
      return Class.forName(BundledClient.originalName(bundled.getName()));
    }

    private static java.util.logging.Level plain(Level level) {
      if (level == Level.ERROR) {
        return java.util.logging.Level.SEVERE;
      }
      return level == Level.WARN ? java.util.logging.Level.WARNING : java.util.logging.Level.INFO;
    }
  }
}
