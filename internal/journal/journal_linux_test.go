package journal

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hashicorp/go-hclog"
)

type entry struct {
	Until int `json:"until"`
}

var subject = Subject{Kind: "test", Store: "zk1:2181,zk2:2181/ids", Cluster: "订单 <a>"}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// localDir is on a file system that hands over, which a container's /tmp is not.
func localDir(t *testing.T) (dir, folder string) {
	t.Helper()
	dir = t.TempDir()
	if _, err := Origin(dir); err != nil {
		dir, err = os.MkdirTemp("/dev/shm", "sfnode-")
		must(t, err)
		t.Cleanup(func() { must(t, os.RemoveAll(dir)) })
	}
	folder, err := subject.folder(dir)
	must(t, err)
	return dir, folder
}

func open(t *testing.T, dir string) (*Journal[entry], Found[entry]) {
	j, found := Open[entry](dir, subject, hclog.NewNullLogger())
	t.Cleanup(j.Close)
	return j, found
}

func shell(t *testing.T, dir, script string) {
	t.Helper()
	cmd := exec.Command("sh", "-ec", script)
	cmd.Dir = dir
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", script, err, output)
	}
}

// TestWhatIsHandedOver copies the files to "old" while entry 1 is offered. The holder then offers entry 2.
func TestWhatIsHandedOver(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script string
		until  int
		heir   bool
	}{
		"untouched":                 {"cat 0.*", 2, true},
		"a write that was cut off":  {"head -c 50 0.jsonl > 0.new", 2, true},
		"a copy":                    {"mkdir new; cp -p 0.* new; mv new/* .", 2, false},
		"a restore with tar":        {"tar cf x 0.*; rm 0.*; tar xf x", 2, false},
		"a restore in place":        {"mkdir new; cp -p 0.* new; sleep 0.02; cp -p new/* .", 2, false},
		"an older copy":             {"cp -p old/* .", 1, false},
		"an older entry":            {"cp -p old/0.jsonl .", 1, false},
		"an older seal":             {"cp -p old/0.lock .", 2, false},
		"another lock":              {"cp -p 0.lock x; mv x 0.lock", 2, false},
		"a torn seal":               {"truncate -s -1 0.lock", 2, false},
		"a torn entry":              {"truncate -s -3 0.jsonl", 0, false},
		"a changed digit":           {`sed -i 's/"until":2/"until":9/' 0.jsonl`, 0, false},
		"a newer format":            {`sed -i 's/"format":1/"format":2/' 0.jsonl`, 0, false},
		"another cluster's entry":   {"sed -i s/zk1/zk3/ 0.jsonl", 0, false},
		"a holder that lost a lock": {`sed "s/ 0 0$/ $PPID $(cut -d' ' -f22 /proc/$PPID/stat)/" 0.lock > x; cat x > 0.lock`, 2, false},
		"a process ID used again":   {`sed "s/ 0 0$/ $PPID 1/" 0.lock > x; cat x > 0.lock`, 2, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir, folder := localDir(t)
			last, _ := open(t, dir)
			must(t, last.Write(entry{1}, HandOver))
			shell(t, folder, "mkdir old; cp -p 0.* old")
			last.Post(entry{2}, HandOver)
			last.Close()
			shell(t, folder, c.script)
			next, found := open(t, dir)
			if found.Heir != c.heir || (found.Entry == nil) != (c.until == 0) || found.Entry != nil && found.Entry.Until != c.until {
				t.Errorf("found %+v, heir %v; want %d, %v", found.Entry, found.Heir, c.until, c.heir)
			}
			must(t, next.Write(entry{3}, HandOver))
		})
	}
}

func TestAnOfferEndsEvenIfItsSealIsRestored(t *testing.T) {
	t.Parallel()
	for name, end := range map[string]func(j *Journal[entry], dir, folder string) error{
		"evidence":  func(j *Journal[entry], _, _ string) error { return j.Write(entry{2}, Evidence) },
		"withdrawn": func(j *Journal[entry], _, _ string) error { j.Post(entry{2}, HandOver); return j.Withdraw() },
		"inherited": func(j *Journal[entry], dir, _ string) error {
			j.Close()
			heir, _ := open(t, dir)
			heir.Close()
			return nil
		},
		"a failed write": func(j *Journal[entry], _, folder string) error {
			err := os.Mkdir(filepath.Join(folder, "0.new"), 0o700)
			j.Post(entry{2}, Evidence)
			return err
		},
	} {
		dir, folder := localDir(t)
		j, _ := open(t, dir)
		must(t, j.Write(entry{1}, HandOver))
		shell(t, folder, "cp 0.lock backup")
		must(t, end(j, dir, folder))
		j.Close()
		shell(t, folder, "cp backup 0.lock")
		if _, found := open(t, dir); found.Heir || found.Entry == nil {
			t.Errorf("%s: found %+v; want only evidence", name, found)
		}
	}
}

func TestTheSealNamesTheBootAndItsClock(t *testing.T) {
	t.Parallel()
	dir, folder := localDir(t)
	j, _ := open(t, dir)
	must(t, j.Write(entry{1}, HandOver))
	shell(t, folder, `{ echo $(cat /proc/sys/kernel/random/boot_id /proc/self/timens_offsets) $(stat -c '%d %i' 0.lock) $(stat -c '%i %.6Y' 0.jsonl | tr -d .); cat 0.jsonl; } > facts`)
	facts, _ := os.ReadFile(filepath.Join(folder, "facts"))
	if seal, _ := os.ReadFile(filepath.Join(folder, "0.lock")); !bytes.HasPrefix(seal, fmt.Appendf(nil, "%x ", sha256.Sum256(facts))) {
		t.Errorf("the seal %q is not that of %q", seal, facts)
	}
	if _, err := Origin("/proc"); err == nil {
		t.Error("a file system that is not known to be local hands over")
	}
	then, began := Now(), time.Now()
	time.Sleep(25 * time.Millisecond)
	if least, since := time.Since(began), Since(then); since < least || since > time.Hour || Since(0) < 24*time.Hour {
		t.Errorf("Since is %v after %v, and %v for an unknown moment", since, least, Since(0))
	}
}

func TestManyHoldersInheritOneEntryEach(t *testing.T) {
	t.Parallel()
	const holders = 1024
	dir, folder := localDir(t)
	inherited := make([]int, holders)
	for range 2 {
		var wg sync.WaitGroup
		journals := make([]*Journal[entry], holders)
		for first := range 8 {
			wg.Go(func() {
				for i := first; i < holders; i += 8 {
					var found Found[entry]
					if journals[i], found = open(t, dir); found.Heir {
						inherited[i] = found.Entry.Until
					}
					journals[i].Post(entry{i + 1}, HandOver)
				}
			})
		}
		wg.Wait()
		for _, j := range journals {
			j.Close()
		}
	}
	slices.Sort(inherited)
	if files, _ := os.ReadDir(folder); inherited[0] == 0 || len(slices.Compact(inherited)) != holders || len(files) != 2*holders {
		t.Errorf("%d files, and these were inherited: %v", len(files), inherited)
	}
}

func TestFilesStayBounded(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	foreign := filepath.Join(dir, "journal", "diary")
	must(t, os.MkdirAll(foreign, 0o700))
	for cluster := range maxSubjects + 3 {
		j, _ := Open[entry](dir, Subject{Kind: "test", Cluster: strconv.Itoa(cluster)}, hclog.NewNullLogger())
		j.Close()
	}
	must(t, os.Remove(foreign)) // it must still be there
	j, _ := Open[string](dir, subject, hclog.NewNullLogger())
	defer j.Close()
	if subjects, _ := os.ReadDir(filepath.Join(dir, "journal")); len(subjects) != maxSubjects || j.Write(strings.Repeat("x", MaxSize), Evidence) == nil {
		t.Errorf("%d subjects are kept, or an entry above the limit is", len(subjects))
	}
}

func TestADirectoryThatCannotBeWrittenIsSaidOnce(t *testing.T) {
	t.Parallel()
	var log bytes.Buffer
	dir := filepath.Join(t.TempDir(), "file")
	must(t, os.WriteFile(dir, nil, 0o600))
	for _, kind := range []string{"node", "node", "counters"} {
		j, _ := Open[entry](dir, Subject{Kind: kind}, hclog.New(&hclog.LoggerOptions{Output: &log}))
		j.Post(entry{1}, HandOver)
		must(t, errors.Join(j.Write(entry{1}, HandOver), j.Withdraw()))
		j.Close()
	}
	if strings.Count(log.String(), "\n") != 1 {
		t.Errorf("the log is %q; want one line", log.String())
	}
}
