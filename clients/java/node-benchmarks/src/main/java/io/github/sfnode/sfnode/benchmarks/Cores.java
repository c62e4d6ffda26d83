package io.github.sfnode.sfnode.benchmarks;

import java.util.List;
import org.openjdk.jmh.infra.BenchmarkParams;
import org.openjdk.jmh.infra.IterationParams;
import org.openjdk.jmh.profile.InternalProfiler;
import org.openjdk.jmh.results.AggregationPolicy;
import org.openjdk.jmh.results.IterationResult;
import org.openjdk.jmh.results.ScalarResult;

/** Reports how many cores the whole JVM kept busy, the node's own threads included. */
public final class Cores implements InternalProfiler {
  private long cpuBefore;
  private long timeBefore;

  @Override
  public String getDescription() {
    return "CPU time of the process, divided by elapsed time";
  }

  @Override
  public void beforeIteration(BenchmarkParams benchmark, IterationParams iteration) {
    cpuBefore = cpuNanos();
    timeBefore = System.nanoTime();
  }

  @Override
  public List<ScalarResult> afterIteration(
      BenchmarkParams benchmark, IterationParams iteration, IterationResult result) {
    double cores = (double) (cpuNanos() - cpuBefore) / (System.nanoTime() - timeBefore);
    return List.of(new ScalarResult("cpu", cores, "cores", AggregationPolicy.AVG));
  }

  private static long cpuNanos() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow().toNanos();
  }
}
