package credentials

import (
	"context"
	"crypto/sha256"
	"crypto/x509"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/internal/textfile"
)

// pollInterval is how often files are read. Reading by path, unlike a file
// notification, sees a swapped symbolic link and works on every file system.
const pollInterval = time.Second

// Watcher puts secrets to use as their files change. It is safe for concurrent use.
type Watcher struct {
	log      hclog.Logger
	rejected atomic.Int64

	mu           sync.Mutex
	secrets      []*secret
	certificates map[string]*x509.Certificate
}

// secret is files that are only valid together. Only Run touches it once it is added.
type secret struct {
	paths []string
	apply func(texts [][]byte) error
	// inUse starts as zero, so that a change between the first load and the first poll is not missed.
	inUse, lastSeen, reported fingerprint
}

type fingerprint [sha256.Size]byte

// NewWatcher returns a Watcher that reads nothing until it is run.
func NewWatcher(log hclog.Logger) *Watcher {
	return &Watcher{log: log, certificates: map[string]*x509.Certificate{}}
}

// Add calls apply with the texts of paths, whenever they differ from those that it last
// accepted. When it fails, apply must change nothing, and its error must hold no secret.
// A pipe, such as /dev/stdin, can be read only once, and is not watched. A nil Watcher watches nothing.
func (w *Watcher) Add(apply func(texts [][]byte) error, paths ...string) {
	if w == nil || slices.ContainsFunc(paths, isSpecial) {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.secrets = append(w.secrets, &secret{paths: paths, apply: apply})
}

// Run watches until ctx ends. A signal on now makes it use the files without waiting for them to settle.
func (w *Watcher) Run(ctx context.Context, now <-chan os.Signal) {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-now:
			w.poll(true)
		case <-ticker.C:
			w.poll(false)
		}
	}
}

// Rejected counts the secrets whose files are now refused, and whose earlier value is in use.
func (w *Watcher) Rejected() int64 { return w.rejected.Load() }

func (w *Watcher) poll(asked bool) {
	w.mu.Lock()
	secrets := slices.Clone(w.secrets)
	w.mu.Unlock()
	var rejected int64
	for _, s := range secrets {
		if s.refresh(asked, w.log); s.reported != (fingerprint{}) {
			rejected++
		}
	}
	w.rejected.Store(rejected)
}

// refresh waits until two polls agree, since half of a token is a valid token.
// It tries refused files at each poll, as a certificate can become valid with time.
func (s *secret) refresh(asked bool, log hclog.Logger) {
	texts, seen, err := read(s.paths)
	settled := asked || seen == s.lastSeen
	if s.lastSeen = seen; !settled {
		return
	}
	if err == nil && seen != s.inUse {
		err = s.apply(texts)
	}
	if err == nil {
		s.inUse, s.reported = seen, fingerprint{}
		return
	}
	if asked || seen != s.reported {
		log.Error("cannot use a secret's file; keeping the secret that is in use", "file", hclog.Quote(s.paths[0]), "error", err)
	}
	s.reported = seen
}

func read(paths []string) (texts [][]byte, seen fingerprint, err error) {
	sum := sha256.New()
	for _, path := range paths {
		var text []byte
		if isSpecial(path) { // opening a pipe would wait for its writer
			err = fmt.Errorf("%s is not a regular file", path)
		} else {
			text, err = textfile.Read(path)
		}
		if err != nil {
			return nil, sha256.Sum256([]byte(err.Error())), err
		}
		texts = append(texts, text)
		_, _ = fmt.Fprintf(sum, "%d:%s", len(text), text)
	}
	return texts, fingerprint(sum.Sum(nil)), nil
}

func isSpecial(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.Mode().IsRegular()
}
