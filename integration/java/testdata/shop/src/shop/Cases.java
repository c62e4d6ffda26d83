package shop;

import static org.junit.platform.engine.discovery.DiscoverySelectors.selectPackage;

import java.io.PrintWriter;
import org.junit.platform.launcher.core.LauncherDiscoveryRequestBuilder;
import org.junit.platform.launcher.core.LauncherFactory;
import org.junit.platform.launcher.listeners.SummaryGeneratingListener;
import org.junit.platform.launcher.listeners.TestExecutionSummary;

/** Runs all tests in one JVM. JUnit's own command differs from one generation to the next. */
public class Cases {
  public static void main(String[] args) {
    SummaryGeneratingListener results = new SummaryGeneratingListener();
    LauncherFactory.create()
        .execute(
            LauncherDiscoveryRequestBuilder.request().selectors(selectPackage("shop")).build(),
            results);
    TestExecutionSummary summary = results.getSummary();
    PrintWriter out = new PrintWriter(System.out, true);
    summary.printFailuresTo(out, 12);
    summary.printTo(out);
    System.exit(summary.getTestsSucceededCount() == summary.getTestsFoundCount() ? 0 : 1);
  }
}
