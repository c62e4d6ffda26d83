package kerberos

import (
	"cmp"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/oiweiwei/gokrb5.fork/v9/credentials"
	"github.com/oiweiwei/gokrb5.fork/v9/keytab"

	"github.com/sfnode/sfnode/internal/textfile"
)

const maxFileBytes = 16 << 20

type principal struct{ name, realm string }

func parsePrincipal(text string) principal {
	name, realm, _ := strings.Cut(strings.TrimSpace(text), "@")
	return principal{name, realm}
}

func (p principal) String() string { return p.name + "@" + p.realm }

// admits reports whether other fits p, whose parts may be left out.
func (p principal) admits(other principal) bool {
	return cmp.Or(p.name, other.name) == other.name && cmp.Or(p.realm, other.realm) == other.realm
}

// identity is what the files say at one moment.
type identity struct {
	principal
	settings settings
	// keytab is nil for a ticket cache, whose granting ticket is in cached.
	keytab *keytab.Keytab
	cached ticket
}

func readIdentity(config Config) (who identity, err error) {
	if who.settings, err = readSettings(cmp.Or(config.Krb5Conf, os.Getenv("KRB5_CONFIG"), "/etc/krb5.conf")); err != nil {
		return who, err
	}
	if wanted := parsePrincipal(config.Principal); config.Keytab != "" {
		err = who.readKeytab(strings.TrimPrefix(config.Keytab, "FILE:"), wanted)
	} else {
		err = who.readCache(cmp.Or(config.TicketCache, os.Getenv("KRB5CCNAME"), who.settings.ticketCache, "/tmp/krb5cc_%{uid}"), wanted)
	}
	if err == nil && !who.settings.findsKDC(who.realm) {
		err = fmt.Errorf("krb5.conf names no kdc for the realm %q, and turns dns_lookup_kdc off", who.realm)
	}
	return who, err
}

func (who *identity) readKeytab(path string, wanted principal) error {
	who.keytab = keytab.New()
	if err := readBinary("keytab", path, who.keytab.Unmarshal); err != nil {
		return err
	}
	var all, fitting []string
	for _, entry := range who.keytab.Entries {
		name := entry.Principal.String()
		if !slices.Contains(all, name) {
			if all = append(all, name); wanted.admits(parsePrincipal(name)) {
				fitting = append(fitting, name)
			}
		}
	}
	if atHome := wanted.name + "@" + who.settings.library.LibDefaults.DefaultRealm; slices.Contains(fitting, atHome) {
		fitting = []string{atHome}
	}
	if len(fitting) != 1 {
		return fmt.Errorf("the keytab %q holds the principals %q; give one of them as the principal", path, all)
	}
	who.principal = parsePrincipal(fitting[0])
	// The KDC picks from the request, so that may offer only the kinds of key in the keytab.
	offered := slices.DeleteFunc(aesTypes(), func(kind int32) bool {
		return !slices.ContainsFunc(who.keytab.Entries, func(entry keytab.Entry) bool {
			return entry.Key.KeyType == kind && entry.Principal.String() == fitting[0]
		})
	})
	if len(offered) == 0 {
		return fmt.Errorf("the keytab %q has no AES key for %s, and sfnode uses no other kind", path, who.principal)
	}
	who.settings.library.LibDefaults.DefaultTktEnctypeIDs = offered
	return nil
}

func (who *identity) readCache(name string, wanted principal) error {
	kind, path, _ := strings.Cut(name, ":")
	switch kind {
	case "FILE":
	case "KEYRING", "KCM", "DIR", "API", "MEMORY", "MSLSA":
		return fmt.Errorf("the ticket cache is of type %s, and sfnode reads only files; set KRB5CCNAME=FILE:/some/path and run kinit, or use a keytab", kind)
	default:
		path = name
	}
	uid := strconv.Itoa(os.Getuid())
	path = strings.NewReplacer("%{uid}", uid, "%{USERID}", uid, "%{euid}", strconv.Itoa(os.Geteuid()), "%{TEMP}", os.TempDir()).Replace(path)
	var cache credentials.CCache
	if err := readBinary("ticket cache", path, cache.Unmarshal); err != nil {
		return fmt.Errorf("%w; run kinit, or use a keytab", err)
	}
	who.principal = principal{cache.GetClientPrincipalName().PrincipalNameString(), cache.GetClientRealm()}
	if !wanted.admits(who.principal) {
		return fmt.Errorf("the ticket cache %q belongs to %q, not to the principal given; run kinit, or use a keytab", path, who.principal)
	}
	entry, found := cache.GetEntry(grantingService(who.realm))
	if !found || who.cached.sealed.Unmarshal(entry.Ticket) != nil {
		return fmt.Errorf("the ticket cache %q holds no ticket-granting ticket; run kinit, or use a keytab", path)
	}
	who.cached.key, who.cached.owner, who.cached.end, who.cached.renewUntil = entry.Key, who.principal, entry.EndTime, entry.RenewTill
	return nil
}

// readBinary drops the library's errors, which quote the file with its keys. It also panics on a short file.
func readBinary(what, path string, unmarshal func([]byte) error) (err error) {
	file, err := textfile.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the %s: %w", what, err)
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, maxFileBytes))
	if err != nil {
		return fmt.Errorf("cannot read the %s: %w", what, err)
	}
	damaged := fmt.Errorf("%q is empty, cut short or not a %s", path, what)
	defer func() {
		if recover() != nil {
			err = damaged
		}
	}()
	if unmarshal(slices.Clip(content)) != nil {
		return damaged
	}
	return nil
}
