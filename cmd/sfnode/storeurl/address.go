package storeurl

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
)

const encodingHint = `write @ / ? # % in a password or a value as %40 %2F %3F %23 %25`

var (
	hostName      = regexp.MustCompile(`^[A-Za-z0-9_][A-Za-z0-9_.-]*$`)
	parameterName = regexp.MustCompile(`^[A-Za-z_-]{1,32}$`)
)

// address is a parsed URL.
type address struct {
	system         system
	scheme         string
	user, password string
	hosts          []string // host:port
	path           string   // with no leading slash
	parameters     map[string]string
}

// parse does not use url.Parse, which takes no list of hosts, and whose errors
// quote their input. In a malformed URL any part may be a piece of the password.
func parse(text string) (address, error) {
	scheme, rest, _ := strings.Cut(strings.TrimSpace(text), "://")
	a := address{scheme: strings.ToLower(scheme)}
	var known bool
	if a.system, known = systemOf(a.scheme); !known {
		return address{}, errors.New("it must start with mysql://, postgres://, postgresql://, redis://, rediss:// or etcd://")
	}
	rest, query, _ := strings.Cut(rest, "?")
	authority, path, _ := strings.Cut(rest, "/")
	if strings.Contains(path+query, "@") || strings.Contains(text, "#") {
		return address{}, errors.New("it has a stray @ or #; " + encodingHint)
	}
	at := strings.LastIndex(authority, "@")
	user, password, _ := strings.Cut(authority[:max(at, 0)], ":")
	var userErr, passwordErr, pathErr error
	a.user, userErr = url.PathUnescape(user)
	a.password, passwordErr = url.PathUnescape(password)
	a.path, pathErr = url.PathUnescape(path)
	if cmp.Or(userErr, passwordErr, pathErr) != nil {
		return address{}, errors.New("it has a stray %; " + encodingHint)
	}
	if err := cmp.Or(a.parseHosts(authority[at+1:]), a.parseQuery(query)); err != nil {
		return address{}, err
	}
	var err error
	a.password, err = credentials.Secret{Value: a.password, File: a.parameters["password-file"]}.Load("password")
	return a, err
}

func (a *address) parseHosts(list string) error {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		if !strings.Contains(entry, ":") || strings.HasSuffix(entry, "]") {
			entry += ":" + a.system.defaultPort
		}
		host, port, splitErr := net.SplitHostPort(entry)
		number, portErr := strconv.ParseUint(port, 10, 16)
		_, ipErr := netip.ParseAddr(host)
		if splitErr != nil || portErr != nil || number == 0 || ipErr != nil && !hostName.MatchString(host) {
			return fmt.Errorf("want %s://[USER[:PASSWORD]@]HOST[:PORT], with a port from 1 to 65535 and an IPv6 address in brackets", a.scheme)
		}
		a.hosts = append(a.hosts, net.JoinHostPort(host, port))
	}
	if len(a.hosts) > 1 && !a.system.manyHosts {
		return fmt.Errorf("%s:// takes one host, the primary", a.scheme)
	}
	return nil
}

func (a *address) parseQuery(query string) error {
	allowed := slices.Concat([]string{"password-file"}, tlsParameters(), a.system.parameters)
	a.parameters = map[string]string{}
	for pair := range strings.FieldsFuncSeq(query, func(r rune) bool { return r == '&' }) {
		name, escaped, hasValue := strings.Cut(pair, "=")
		value, err := url.PathUnescape(escaped)
		switch {
		case !hasValue || !parameterName.MatchString(name):
			return fmt.Errorf("a parameter is not NAME=VALUE; %s:// takes %s", a.scheme, strings.Join(allowed, ", "))
		case !slices.Contains(allowed, name):
			return fmt.Errorf("unknown parameter %q; %s:// takes %s", name, a.scheme, strings.Join(allowed, ", "))
		case a.parameters[name] != "":
			return fmt.Errorf("parameter %s is given twice", name)
		case err != nil || value == "":
			return fmt.Errorf("parameter %s is empty or has a stray %%", name)
		}
		a.parameters[name] = value
	}
	return nil
}

// hasAny reports whether one of the parameters is given.
func (a *address) hasAny(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return a.parameters[name] != "" })
}

// location is the URL with no credentials and no parameters.
type location string

func (l location) String() string { return string(l) }

func (a *address) location() location {
	return location(a.scheme + "://" + strings.Join(a.hosts, ",") + "/" + url.PathEscape(a.path))
}
