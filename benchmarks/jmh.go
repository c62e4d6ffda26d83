package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
)

const jmhClassPath = "clients/java/node-benchmarks/target/*"

// measureJMH sets the Java node beside the generators that Java applications use.
func measureJMH(ctx context.Context, l *lab) ([]row, error) {
	if err := mavenPackage(ctx, "clients/java", "-Pbenchmarks", "-pl", "node-benchmarks", "-am"); err != nil {
		return nil, err
	}
	zkAddrs, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	jmh := func(generator string, threads int, args ...string) trial {
		return l.jmh(append(args, "-p", "zookeeper="+zkAddrs[0], "-p", "generator="+generator, "-t", strconv.Itoa(threads))...)
	}
	capped, err := interleave(ctx, l.rounds, jmh("sfnode", 1), jmh("cosid", 1), jmh("hutool", 1), jmh("mybatis-plus", 1))
	if err != nil {
		return nil, err
	}
	lifted, err := interleave(ctx, l.rounds, jmh("sfnode-uncapped", 1, "-prof", "gc"), jmh("cosid-uncapped", 1, "-prof", "gc"),
		jmh("sfnode-uncapped", callers), jmh("cosid-uncapped", callers))
	if err != nil {
		return nil, err
	}
	const atCap = "Java node at the cap, 1 thread"
	var others []row
	best := capped[1]
	for i, name := range []string{"CosId", "Hutool", "MyBatis-Plus"} {
		peer := capped[i+1]
		if median(peer[cores]) < median(best[cores]) {
			best = peer
		}
		others = append(others,
			row{atCap + ": IDs", name, perSecond, capped[0][rate], peer[rate], target{}},
			row{atCap + ": CPU", name, inCores, capped[0][cores], peer[cores], target{}})
	}
	return append([]row{
		{atCap + ": IDs", "the layout's cap", perSecond, capped[0][rate], constant(layoutCap), atLeast(0.99).headline()},
		{atCap + ": CPU", "best of CosId, Hutool, MyBatis-Plus", inCores, capped[0][cores], best[cores], atMost(0.2).headline()},
		{"Java node, cap lifted, 1 thread: IDs", "CosId", perSecond, lifted[0][rate], lifted[1][rate], atLeast(1)},
		{"Java node, cap lifted, 64 threads: IDs", "CosId", perSecond, lifted[2][rate], lifted[3][rate], atLeast(2).headline()},
		{"Java node: memory allocated for each ID", "one byte", inBytes, lifted[0][allocated], constant(1), target{}},
	}, others...), nil
}

// jmh runs NextId in a new JVM: three iterations to warm up, and two that count.
func (l *lab) jmh(args ...string) trial {
	return func(ctx context.Context) (figures, error) {
		report, length := filepath.Join(l.dir, "jmh.json"), wholeSeconds(l.duration)
		_, err := execute(ctx, "java", append([]string{
			"-cp", jmhClassPath, "org.openjdk.jmh.Main", "-prof", "io.github.sfnode.sfnode.benchmarks.Cores",
			"-wi", "3", "-w", length, "-i", "2", "-r", length, "-foe", "true", "-rf", "json", "-rff", report,
		}, args...)...)
		if err != nil {
			return nil, err
		}
		text, err := os.ReadFile(report)
		if err != nil {
			return nil, err
		}
		return parseJMH(text)
	}
}

func parseJMH(report []byte) (figures, error) {
	type result struct{ Score float64 }
	var runs []struct {
		PrimaryMetric    result
		SecondaryMetrics map[string]result
	}
	if err := json.Unmarshal(report, &runs); err != nil {
		return nil, fmt.Errorf("JMH's report: %w", err)
	}
	if len(runs) != 1 || runs[0].PrimaryMetric.Score <= 0 || runs[0].SecondaryMetrics["cpu"].Score <= 0 {
		return nil, fmt.Errorf("JMH's report lacks one run with a rate and its CPU time:\n%s", report)
	}
	measured := figures{rate: runs[0].PrimaryMetric.Score, cores: runs[0].SecondaryMetrics["cpu"].Score}
	if each, profiled := runs[0].SecondaryMetrics["gc.alloc.rate.norm"]; profiled {
		measured[allocated] = each.Score
	}
	return measured, nil
}
