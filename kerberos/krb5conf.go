package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/oiweiwei/gokrb5.fork/v9/config"
	"github.com/oiweiwei/gokrb5.fork/v9/iana/etypeID"

	"github.com/sfnode/sfnode/internal/textfile"
)

const maxIncludeDepth = 5

var (
	includeLine = regexp.MustCompile(`^(include|includedir)\s+([^=\s].*)$`)
	// includedName is which files of an includedir MIT Kerberos reads. That leaves out editors' backups.
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
	trailingNote = regexp.MustCompile(`\s[#;].*`)
)

// aesTypes are the only kinds of key whose GSSAPI tokens the library can wrap.
func aesTypes() []int32 {
	return []int32{etypeID.AES256_CTS_HMAC_SHA1_96, etypeID.AES128_CTS_HMAC_SHA1_96, etypeID.AES256_CTS_HMAC_SHA384_192, etypeID.AES128_CTS_HMAC_SHA256_128}
}

// settings is the part of krb5.conf that a client needs. The library's own parser
// ignores includes, keeps only the last [realms], and refuses values that are in common use.
type settings struct {
	library                  *config.Config
	ticketCache              string
	canonicalize, reverseDNS bool
}

// profile holds each value under its section, the blocks around it and its key, in the order of the files.
type profile map[place][]string

type place struct{ section, block, key string }

func readSettings(files string) (settings, error) {
	values := profile{}
	var absent []error
	paths := filepath.SplitList(files)
	for _, path := range paths {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, err)
		} else if err := values.read(path, 0); err != nil {
			return settings{}, fmt.Errorf("cannot read krb5.conf: %w", err)
		}
	}
	if len(absent) == len(paths) {
		return settings{}, fmt.Errorf("there is no krb5.conf; KRB5_CONFIG can name one: %w", errors.Join(absent...))
	}
	library := config.New()
	defaults := &library.LibDefaults
	defaults.DefaultRealm = values.first("default_realm")
	defaults.DNSLookupKDC = values.isOn("dns_lookup_kdc")
	defaults.DefaultTGSEnctypeIDs = aesTypes()
	if limit, err := strconv.Atoi(values.first("udp_preference_limit")); err == nil && limit <= 1 {
		defaults.UDPPreferenceLimit = 1
	}
	for at := range values {
		switch {
		case at.section == "realms" && at.key == "kdc":
			library.Realms = append(library.Realms, config.Realm{Realm: at.block, KDC: kdcAddresses(values[at])})
		case at.section == "domain_realm":
			library.DomainRealm[strings.ToLower(at.key)] = values[at][0]
		}
	}
	return settings{library, values.first("default_ccache_name"), values.isOn("dns_canonicalize_hostname"), values.isOn("rdns")}, nil
}

func (s settings) findsKDC(realm string) bool {
	return s.library.LibDefaults.DNSLookupKDC || slices.ContainsFunc(s.library.Realms, func(r config.Realm) bool { return r.Realm == realm })
}

func kdcAddresses(values []string) (addresses []string) {
	for _, address := range strings.Fields(strings.Join(values, " ")) {
		address = strings.TrimPrefix(strings.TrimPrefix(address, "tcp/"), "udp/")
		if _, _, err := net.SplitHostPort(address); err != nil {
			address = net.JoinHostPort(strings.Trim(address, "[]"), "88")
		}
		addresses = append(addresses, address)
	}
	return addresses
}

func (p profile) first(key string) string { return cmp.Or(p[place{"libdefaults", "", key}]...) }

// isOn is for switches that are on by default.
func (p profile) isOn(key string) bool {
	return !slices.Contains([]string{"false", "no", "n", "off", "nil", "0"}, strings.ToLower(p.first(key)))
}

func (p profile) read(path string, depth int) error {
	if depth > maxIncludeDepth {
		return fmt.Errorf("%q is included more than %d levels deep, probably in a loop", path, maxIncludeDepth)
	}
	text, err := textfile.Read(path)
	if err != nil {
		return err
	}
	var section, lastKey string
	var blocks []string
	for line := range strings.Lines(string(text)) {
		line = strings.TrimSpace(trailingNote.ReplaceAllString(" "+line, ""))
		key, value, _ := strings.Cut(line, "=")
		key, value = strings.Trim(key, " \t*"), strings.Trim(value, " \t\"*")
		switch include := includeLine.FindStringSubmatch(line); {
		case include != nil:
			if err := p.include(include[1], include[2], depth+1); err != nil {
				return err
			}
		case strings.HasPrefix(line, "["):
			section, blocks = strings.Trim(line, "[]*"), nil
		case strings.HasPrefix(line, "}"):
			blocks = blocks[:max(0, len(blocks)-1)]
		case line == "{":
			blocks = append(blocks, lastKey)
		case value == "{":
			blocks = append(blocks, key)
		case value != "":
			at := place{section, strings.Join(blocks, " "), key}
			p[at] = append(p[at], value)
		}
		lastKey = key
	}
	return nil
}

func (p profile) include(directive, path string, depth int) error {
	if directive == "include" {
		return p.read(path, depth)
	}
	// A krb5.conf that is copied into a container often leaves its directories behind.
	entries, err := os.ReadDir(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.IsDir() || !includedName.MatchString(entry.Name()) {
			continue
		}
		if err := p.read(filepath.Join(path, entry.Name()), depth); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
