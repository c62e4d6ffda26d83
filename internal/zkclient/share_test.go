package zkclient

import (
	"crypto/tls"
	"testing"
)

func TestOnlyTheSameServersAndRightsShareASession(t *testing.T) {
	shared, err := Share(Config{Addresses: []string{"127.0.0.1:1,127.0.0.1:2/a"}})
	if err != nil {
		t.Fatal(err)
	}
	defer shared.Close()
	same := []string{"127.0.0.1:2,127.0.0.1:1/b"}
	for name, test := range map[string]struct {
		config Config
		shares bool
	}{
		"another chroot": {Config{Addresses: same, Logger: shared}, true},
		"not asked for":  {Config{Addresses: same}, false},
		"other servers":  {Config{Addresses: []string{"127.0.0.1:1/b"}, Logger: shared}, false},
		"credentials":    {Config{Addresses: same, Logger: shared, Auth: "digest:a:b"}, false},
		"TLS":            {Config{Addresses: same, Logger: shared, TLS: &tls.Config{}}, false},
	} {
		client, err := New(test.config)
		if err != nil {
			t.Fatal(err)
		}
		client.Close()
		if (client.connection == shared.owner.connection) != test.shares || client.Path("/x") != "/b/x" || shared.owner.lifetime.Err() != nil {
			t.Errorf("%s: want sharing %v, its own chroot, and the shared session left open", name, test.shares)
		}
	}
}
