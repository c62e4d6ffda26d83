package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/procfs"

	"github.com/sfnode/sfnode/integration/testbed"
)

const ensembleSize = 3

var lastZxid = regexp.MustCompile(`(?m)^Zxid: (0x[0-9a-f]+)$`)

// totals is what the servers of an ensemble have done since they started.
type totals struct {
	at           time.Time
	zxid, logged int64
	cpuSeconds   float64
}

// readTotals takes the JVMs that this process started to be the ensemble.
func readTotals(ctx context.Context, leader *testbed.ZooKeeper) (totals, error) {
	servers, listErr := children("java", ensembleSize)
	answer, askErr := leader.Command(ctx, "srvr")
	zxid, err := parseZxid(answer)
	if err := errors.Join(listErr, askErr, err); err != nil {
		return totals{}, err
	}
	sum := totals{at: time.Now(), zxid: zxid}
	for _, server := range servers {
		stat, statErr := server.Stat()
		logged, logErr := logPosition(server)
		if err := errors.Join(statErr, logErr); err != nil {
			return totals{}, err
		}
		sum.logged += logged
		sum.cpuSeconds += stat.CPUTime()
	}
	return sum, nil
}

func parseZxid(srvr string) (int64, error) {
	match := lastZxid.FindStringSubmatch(srvr)
	if match == nil {
		return 0, fmt.Errorf("ZooKeeper's answer to srvr has no zxid: %q", srvr)
	}
	return strconv.ParseInt(match[1], 0, 64)
}

// logPosition returns how far a server has written its log. The file's size would not tell, as it is padded.
func logPosition(server procfs.Proc) (int64, error) {
	descriptors, err := server.FileDescriptors()
	if err != nil {
		return 0, err
	}
	for _, fd := range descriptors {
		if file, err := os.Readlink(fmt.Sprintf("/proc/%d/fd/%d", server.PID, fd)); err == nil && strings.Contains(file, "/version-2/log.") {
			info, err := server.FDInfo(fmt.Sprint(fd))
			if err != nil {
				return 0, err
			}
			return strconv.ParseInt(info.Pos, 10, 64)
		}
	}
	return 0, fmt.Errorf("ZooKeeper process %d has no log open", server.PID)
}
