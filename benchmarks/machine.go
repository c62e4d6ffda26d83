package main

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"runtime"
	"strings"

	"github.com/prometheus/procfs"
)

var versionNumber = regexp.MustCompile(`\d+\.\d+\.\d+`)

// describeMachine names the hardware and the versions. The load average tells
// whether the machine was quiet at the start.
func describeMachine(ctx context.Context) (string, error) {
	proc, err := procfs.NewDefaultFS()
	if err != nil {
		return "", err
	}
	cpus, cpuErr := proc.CPUInfo()
	ram, ramErr := proc.Meminfo()
	load, loadErr := proc.LoadAvg()
	if err := errors.Join(cpuErr, ramErr, loadErr); err != nil {
		return "", err
	}
	versions := []string{
		"Linux " + versionOf(ctx, "uname", "-r"),
		"Go " + strings.TrimPrefix(runtime.Version(), "go"),
		"Java " + versionOf(ctx, "java", "-version"),
		"ZooKeeper " + versionOf(ctx, "java", "-cp", "/usr/share/java/zookeeper.jar", "org.apache.zookeeper.version.VersionInfoMain"),
		"Redis " + versionOf(ctx, "redis-server", "--version"),
	}
	return fmt.Sprintf("Hardware: %d cores of %s (%s), %s of memory; load average %.2f at the start.\nVersions: %s.\n",
		runtime.NumCPU(), cpus[0].ModelName, runtime.GOARCH, inBytes(float64(*ram.MemTotalBytes)), load.Load1, strings.Join(versions, ", ")), nil
}

func versionOf(ctx context.Context, program string, args ...string) string {
	output, _ := exec.CommandContext(ctx, program, args...).CombinedOutput() // a failure leaves no number
	if number := versionNumber.Find(output); number != nil {
		return string(number)
	}
	return "unknown"
}
