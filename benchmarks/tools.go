package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
)

// loadTool is a program that applies load and prints a rate.
type loadTool struct {
	program string
	rate    *regexp.Regexp
	// trouble matches a report of errors, after which wrk still prints a rate and exits with 0.
	trouble *regexp.Regexp
}

var (
	wrk            = loadTool{"wrk", regexp.MustCompile(`(?m)^Requests/sec: +([\d.]+)$`), regexp.MustCompile(`Socket errors|Non-2xx`)}
	redisBenchmark = loadTool{"redis-benchmark", regexp.MustCompile(`(?m)^"INCR [^"]*","([\d.]+)"`), regexp.MustCompile(`(?i)error`)}
	javaThroughput = loadTool{"java", regexp.MustCompile(`(?m)^(\d+) IDs/s$`), regexp.MustCompile(`Exception`)}
)

func (t loadTool) run(ctx context.Context, args ...string) (float64, error) {
	output, err := execute(ctx, t.program, args...)
	if err != nil {
		return 0, err
	}
	perSecond, err := t.parse(output)
	if err != nil {
		return 0, fmt.Errorf("%s %s: %w:\n%s", t.program, strings.Join(args, " "), err, output)
	}
	return perSecond, nil
}

func (t loadTool) parse(output string) (float64, error) {
	if t.trouble.MatchString(output) {
		return 0, errors.New("it met errors")
	}
	if match := t.rate.FindStringSubmatch(output); match != nil {
		if perSecond, err := strconv.ParseFloat(match[1], 64); err == nil && perSecond > 0 {
			return perSecond, nil
		}
	}
	return 0, errors.New("it gave no rate above 0")
}

// runWrk returns requests a second.
func runWrk(ctx context.Context, connections, seconds int, url string) (float64, error) {
	return wrk.run(ctx, "--threads", "1", "--connections", strconv.Itoa(connections), "--duration", strconv.Itoa(seconds), "--timeout", "60", url)
}

func mavenPackage(ctx context.Context, project string, args ...string) error {
	_, err := execute(ctx, "mvn", append([]string{"--batch-mode", "--quiet", "--file", project, "-Dmaven.test.skip=true", "package"}, args...)...)
	return err
}

func execute(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w:\n%s", program, strings.Join(args, " "), err, output)
	}
	return string(output), nil
}
