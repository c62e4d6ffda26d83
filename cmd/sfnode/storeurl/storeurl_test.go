package storeurl

import (
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/sfnode/sfnode/lease"
)

func TestParse(t *testing.T) {
	for _, test := range []struct {
		url, user, password, path string
		hosts                     []string
	}{
		{"mysql://app:p%40ss%2F+@db/ids", "app", "p@ss/+", "ids", []string{"db:3306"}},
		{" PostgreSQL://app:a@b:c@[::1]/my%20db\r\n", "app", "a@b:c", "my db", []string{"[::1]:5432"}},
		{"rediss://:pw@cache_1:6380/2?", "", "pw", "2", []string{"cache_1:6380"}},
		{"etcd://a, b:1,[::1]:2,10.0.0.1/", "", "", "", []string{"a:2379", "b:1", "[::1]:2", "10.0.0.1:2379"}},
	} {
		got, err := parse(test.url)
		if err != nil || got.user != test.user || got.password != test.password || got.path != test.path || !slices.Equal(got.hosts, test.hosts) {
			t.Errorf("parse(%q) = %+v, %v", test.url, got, err)
		}
	}
}

// No URL here gets as far as a connection.
func TestBadURLNamesItsFaultAndNotItsPassword(t *testing.T) {
	for url, cause := range map[string]string{
		"":                                                  "must start with",
		"hunter2":                                           "must start with",
		"app:hunter2@tcp(db:3306)/ids":                      "must start with",
		"jdbc:mysql://db/ids?password=hunter2":              "must start with",
		"mysql://app:hunter2@tcp(db:3306)/ids":              "HOST[:PORT]",
		"mysql://app:hunter2":                               "HOST[:PORT]",
		"mysql://app:hunter2@/ids":                          "HOST[:PORT]",
		"mysql://app:hunter2@db:0/ids":                      "HOST[:PORT]",
		"mysql://app:hunter2@db:65536/ids":                  "HOST[:PORT]",
		"mysql://app:hunter2@::1/ids":                       "HOST[:PORT]",
		"mysql://app:12/hunter2@db/ids":                     "stray @",
		"mysql://app:12?hunter2=x@db/ids":                   "stray @",
		"mysql://app:12#hunter2@db/ids":                     "stray @ or #",
		"mysql://app:hunter2%zz@db/ids":                     "stray %",
		"mysql://app:hunter2@db":                            "name one database",
		"mysql://app:hunter2@a,b/ids":                       "one host",
		"mysql://app@db/ids?password=hunter2":               `unknown parameter "password"`,
		"mysql://app@db/ids?hunter2":                        "NAME=VALUE",
		"mysql://app@db/ids?sslmode=require":                `unknown parameter "sslmode"`,
		"mysql://app@db/ids?tls=true&tls=true":              "twice",
		"mysql://app@db/ids?tls=verify-ca":                  "needs tls-ca",
		"mysql://app@db/ids?table=a%60b":                    "a table's name",
		"postgres://app@db/ids?table=ids.alloc":             "a table's name",
		"mysql://app@db/ids?tls-ca=":                        "empty",
		"mysql://app@db/ids?tls=skip-verify":                "true or false",
		"mysql://app@db/ids?tls-ca=absent.pem":              "absent.pem",
		"mysql://app@db/ids?tls-ca=tls.go":                  "no PEM",
		"mysql://app@db/ids?tls-cert=tls.go":                "give both",
		"mysql://app@db/ids?password-file=hunter2":          "password-file",
		"mysql://app@db/ids?password-file=tls.go":           "one line",
		"mysql://app:hunter2@db/ids?password-file=x":        "not both",
		"postgres://app:hunter2@db":                         "name one database",
		"postgres://app:hunter2@db/ids?sslmode=maybe":       "sslmode",
		"postgres://a:hunter2@db/i?sslmode=allow&tls=false": "not both",
		"redis://:hunter2@cache/ids":                        "database's number",
		"redis://hunter2@cache":                             "needs a password",
		"rediss://:hunter2@cache?tls=false":                 "contradicts",
		"etcd://root:hunter2@a/path":                        "no path",
		"etcd://hunter2@a":                                  "both a user and a password",
		"etcd://root:hunter2@a,,b":                          "HOST[:PORT]",
	} {
		opened, err := Open(url, Options{})
		if opened.Leases != nil || !errors.Is(err, lease.ErrRefused) || !strings.Contains(err.Error(), cause) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("Open(%q) = %v; want a refusal with %q and no password", url, err, cause)
		}
	}
}

func FuzzPasswordStaysOutOfErrors(f *testing.F) {
	for _, seed := range []string{"", "/", "?", "#", "@", "%", ":", ",", "]", "1/", "1?tls=", "@h/d?", "://", "\n", "&"} {
		f.Add(seed, seed)
	}
	f.Fuzz(func(t *testing.T, before, after string) {
		const secret = "correcthorse"
		target, err := parse("etcd://root:" + before + secret + after + "@host")
		if err != nil && strings.Contains(err.Error(), secret) || err == nil && strings.Contains(target.location().String(), secret) {
			t.Errorf("the password shows: %v, %s", err, target.location())
		}
	})
}
