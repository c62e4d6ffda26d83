package zkclient

import (
	"net"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestAddressesAsPeopleWriteThem(t *testing.T) {
	for _, test := range []struct {
		given           []string
		servers, chroot string
	}{
		{[]string{"a:1", "b:2"}, "a:1 b:2", ""},
		{[]string{"a, b:2 ,c,"}, "a:2181 b:2 c:2181", ""},
		{[]string{"\ufeff\"a:1;b:2\"\r\n"}, "a:1 b:2", ""},
		{[]string{"a", "a:2181", ""}, "a:2181", ""},
		{[]string{"zk-0.zk_headless.svc.:1,10.0.0.1"}, "zk-0.zk_headless.svc.:1 10.0.0.1:2181", ""},
		{[]string{"::1,[::2],[::3]:4"}, "[::1]:2181 [::2]:2181 [::3]:4", ""},
		{[]string{"a:1,b/apps/ids/"}, "a:1 b:2181", "/apps/ids"},
		{[]string{"a/apps", "b/apps"}, "a:2181 b:2181", "/apps"},
		{[]string{"a:1 /apps"}, "a:1", "/apps"},
		{[]string{"a:1/"}, "a:1", ""},
	} {
		servers, chroot, err := parseAddresses(test.given)
		if err != nil || strings.Join(servers, " ") != test.servers || chroot != test.chroot {
			t.Errorf("%q: got %q, %q, %v; want %q, %q", test.given, servers, chroot, err, test.servers, test.chroot)
		}
	}
}

func badAddresses() map[string]string {
	return map[string]string{
		"":             "no ZooKeeper address",
		"/apps":        "no ZooKeeper address",
		"a: 2181":      "port from 1 to 65535",
		"a,2181":       "want host or host:port",
		":2181":        "want host or host:port",
		"a:0":          "port from 1 to 65535",
		"a:65536":      "port from 1 to 65535",
		"a:2888:3888":  "want host or host:port",
		"${ZK_HOSTS}":  "host name has a character",
		"server.1=a:1": "host name has a character",
		"zk://a:1":     "no scheme",
		"a/x,b/y":      "two chroots",
		"a//x":         "empty, . or .. segment",
		"a/x/../y":     "empty, . or .. segment",
		"a/x\x01":      "forbids",
		"a/🙂":          "forbids",
	}
}

func TestBadAddressesNameTheProblem(t *testing.T) {
	for given, want := range badAddresses() {
		if _, _, err := parseAddresses([]string{given}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want an error with %q", given, err, want)
		}
	}
}

func TestMisplacedCredentialsAreRefusedAndNotQuoted(t *testing.T) {
	var configs []Config
	for _, address := range []string{"digest:app:hunter2", "app:hunter2", "app:hunter2@a:1", "digest:app:x/../hunter2", "digest:app:hunter2://"} {
		configs = append(configs, Config{Addresses: []string{address}})
	}
	for _, auth := range []string{"hunter2", "app:hunter2", "digest:hunter2", "digest::hunter2", "x509:app:hunter2"} {
		configs = append(configs, Config{Addresses: []string{"a"}, Auth: auth})
	}
	for _, config := range configs {
		if _, err := New(config); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q, %q: got %v", config.Addresses, config.Auth, err)
		}
	}
}

func TestTheSessionTimeoutHasLimits(t *testing.T) {
	for _, timeout := range []time.Duration{-time.Second, 10, 2 * time.Hour} {
		if _, err := New(Config{Addresses: []string{"a"}, SessionTimeout: timeout}); err == nil {
			t.Errorf("%v was accepted", timeout)
		}
	}
}

func TestParseSequenceKnowsTheCeiling(t *testing.T) {
	for suffix, want := range map[string]int64{"0000000000": 0, "0000000010": 10, "2147483646": 2147483646} {
		if got, unique := ParseSequence(suffix); !unique || got != want {
			t.Errorf("ParseSequence(%q) = %d, %v", suffix, got, unique)
		}
	}
	for _, suffix := range []string{"2147483647", "-2147483648", "-000000001", "2147483648", "", "w7"} {
		if _, unique := ParseSequence(suffix); unique {
			t.Errorf("%q passed for unique", suffix)
		}
	}
}

func FuzzParseAddresses(f *testing.F) {
	f.Add("a:1,[::1],10.0.0.1/apps/ids")
	for given := range badAddresses() {
		f.Add(given)
	}
	f.Fuzz(func(t *testing.T, given string) {
		servers, chroot, err := parseAddresses([]string{given})
		if err != nil {
			return
		}
		for _, server := range servers {
			if _, _, err := net.SplitHostPort(server); err != nil {
				t.Fatalf("%q gave the server %q: %v", given, server, err)
			}
		}
		again, chrootAgain, err := parseAddresses([]string{strings.Join(servers, ",") + chroot})
		if err != nil || !slices.Equal(again, servers) || chrootAgain != chroot {
			t.Fatalf("%q gave %q, %q, then %q, %q, %v", given, servers, chroot, again, chrootAgain, err)
		}
	})
}
