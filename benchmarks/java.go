package main

import (
	"context"
	"path/filepath"
)

func measureJava(ctx context.Context, l *lab) ([]row, error) {
	classes := filepath.Join(l.dir, "classes")
	// In this order, the classes are those that Java 11 and later load from the jar.
	const client = "clients/java/client"
	sources := client + "/src/main/java11" + string(filepath.ListSeparator) + client + "/src/main/java"
	_, err := execute(ctx, "javac", "-d", classes, "-encoding", "UTF-8", "-sourcepath", sources, client+"/bench/Throughput.java")
	if err != nil {
		return nil, err
	}
	daemon, err := l.loneDaemon(ctx)
	if err != nil {
		return nil, err
	}
	results, err := interleave(ctx, l.rounds, func(ctx context.Context) (figures, error) {
		// A longer trial gives the JIT its warm-up, and makes what was buffered before it count for little.
		perSecond, err := javaThroughput.run(ctx, "-cp", classes, "Throughput", daemon.url, "4", wholeSeconds(3*l.duration))
		return figures{rate: perSecond}, err
	})
	if err != nil {
		return nil, err
	}
	return []row{{"Java client, 4 threads: IDs", "the layout's cap", perSecond, results[0][rate], constant(layoutCap), atLeast(0.9)}}, nil
}
