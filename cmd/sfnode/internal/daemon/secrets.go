package daemon

import (
	"context"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/logwriter"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
)

// watchToken returns a Token that follows its file, if it has one.
func watchToken(source credentials.Secret, watcher *credentials.Watcher, log hclog.Logger) (gate.Token, error) {
	token, err := gate.ReadToken(source)
	if err != nil || source.File == "" {
		return token, err
	}
	watcher.Add(func(texts [][]byte) error {
		count, err := token.Reload(string(texts[0]))
		if count > 0 {
			log.Info("using new tokens", "file", hclog.Quote(source.File), "tokens", count)
		}
		return err
	}, source.File)
	return token, nil
}

// reloadUntil keeps the secrets current, and answers hangups. The audit log may be nil.
// Nothing waits for it: a file system that hangs must not hold up the worker ID's release.
func reloadUntil(ctx context.Context, hangups <-chan os.Signal, watcher *credentials.Watcher, audit *logwriter.File, log hclog.Logger) {
	readNow := make(chan os.Signal, 1)
	go watcher.Run(ctx, readNow)
	for {
		select {
		case <-ctx.Done():
			return
		case hangup := <-hangups:
			if audit != nil {
				if err := audit.Reopen(); err != nil {
					log.Error("cannot reopen the audit log; keeping the file that is open", "error", err)
				}
			}
			log.Info("got SIGHUP; reading the token file and the certificates")
			select {
			case readNow <- hangup:
			default: // a reading is due already
			}
		}
	}
}

// collectSecrets tells of the secrets in use, which may differ from those in the files.
func collectSecrets(out service.Scrape, watcher *credentials.Watcher) {
	out.Set("secret_files_rejected", "Token files and certificates that cannot be used, so that their earlier content still is.", float64(watcher.Rejected()))
	for path, certificate := range watcher.Certificates() {
		file := strings.ToValidUTF8(path, "?")
		out.Set("certificate_start_timestamp_seconds", "When a certificate in use became valid, in Unix time.", float64(certificate.NotBefore.Unix()), "file", file)
		out.Set("certificate_expiry_timestamp_seconds", "When a certificate in use expires, in Unix time.", float64(certificate.NotAfter.Unix()), "file", file)
	}
}
