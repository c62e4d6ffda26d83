package main

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
)

// jvmRounds are fewer, as each trial starts a JVM and warms it up.
func (l *lab) jvmRounds() int { return (l.rounds + 1) / 2 }

func measureJavaNode(ctx context.Context, l *lab) ([]row, error) {
	results, err := l.jmh(ctx, "")
	if err != nil {
		return nil, err
	}
	return []row{
		{"Java node: IDs", "the layout's cap", perSecond, results[0][rate], constant(layoutCap), atLeast(0.99)},
		{"Java node: CPU at the cap", "CosId", inCores, results[0][cores], results[1][cores], target{}},
	}, nil
}

func besideCosID(kind string) func(context.Context, *lab) ([]row, error) {
	return func(ctx context.Context, l *lab) ([]row, error) {
		results, err := l.jmh(ctx, "-"+kind)
		if err != nil {
			return nil, err
		}
		return []row{{"Java node: " + kind + "s", "CosId", perSecond, results[0][rate], results[1][rate], atLeast(1)}}, nil
	}
}

// jmh measures our generator and CosId's of one kind, each in a new JVM for each round.
func (l *lab) jmh(ctx context.Context, kind string) ([]series, error) {
	if !l.hasJMH {
		if err := mavenPackage(ctx, "clients/java", "-Pbenchmarks", "-pl", "node-benchmarks", "-am"); err != nil {
			return nil, err
		}
		l.hasJMH = true
	}
	zooKeeper, err := l.zooKeeper(ctx)
	if err != nil {
		return nil, err
	}
	generate := func(generator string) trial {
		return func(ctx context.Context) (figures, error) {
			report := filepath.Join(l.dir, "jmh.json")
			_, err := execute(ctx, "java", "-cp", "clients/java/node-benchmarks/target/*", "org.openjdk.jmh.Main", "NextId",
				"-p", "zookeeper="+zooKeeper.Addr(), "-p", "generator="+generator, "-prof", "io.github.sfnode.sfnode.benchmarks.Cores",
				"-wi", "2", "-w", "1", "-i", "2", "-r", "1", "-foe", "true", "-rf", "json", "-rff", report)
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
	return interleave(ctx, l.jvmRounds(), generate("sfnode"+kind), generate("cosid"+kind))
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
	return figures{rate: runs[0].PrimaryMetric.Score, cores: runs[0].SecondaryMetrics["cpu"].Score}, nil
}

func measureClient(ctx context.Context, l *lab) ([]row, error) {
	classes := filepath.Join(l.dir, "classes")
	// In this order, the classes are those that Java 11 and later load from the jar.
	const client = "clients/java/client"
	sources := client + "/src/main/java11" + string(filepath.ListSeparator) + client + "/src/main/java"
	_, err := execute(ctx, "javac", "-d", classes, "-encoding", "UTF-8", "-sourcepath", sources, client+"/bench/Throughput.java")
	if err != nil {
		return nil, err
	}
	daemon, err := l.daemon(ctx)
	if err != nil {
		return nil, err
	}
	results, err := interleave(ctx, l.jvmRounds(), func(ctx context.Context) (figures, error) {
		// A longer trial gives the JIT its warm-up, and makes what was buffered before it count for little.
		perSecond, err := javaThroughput.run(ctx, "-cp", classes, "Throughput", daemon.url, "4", "5")
		return figures{rate: perSecond}, err
	})
	if err != nil {
		return nil, err
	}
	return []row{{"Java client, from one daemon: IDs", "the layout's cap", perSecond, results[0][rate], constant(layoutCap), atLeast(0.95)}}, nil
}
