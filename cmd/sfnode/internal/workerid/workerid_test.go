package workerid

import (
	"net"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/internal/cluster"
	"github.com/sfnode/sfnode/snowflake"
)

func choose(text, name string, workers cluster.Range) (int, error) {
	choice, err := Parse(text, Host{Name: name, Interfaces: func() ([]Interface, error) {
		return []Interface{
			{Name: "lo", Loopback: true, IPs: []net.IP{net.ParseIP("127.0.0.1")}},
			{Name: "bridge", MAC: net.HardwareAddr{2, 0, 0, 0, 0, 9}, IPs: []net.IP{net.ParseIP("fe80::9")}},
			{Name: "eth0", MAC: net.HardwareAddr{2, 0, 0, 0xff, 0xfd, 0x02}, IPs: []net.IP{net.ParseIP("2001:db8::7"), net.ParseIP("10.0.7.5")}},
			{Name: "tun0", IPs: []net.IP{net.ParseIP("2001:db8::20")}},
		}, nil
	}})
	if err != nil {
		return 0, err
	}
	return choice(cluster.Settings{Layout: snowflake.Twitter(), Workers: workers})
}

func TestChoices(t *testing.T) {
	all, upper := cluster.Range{Last: 1023}, cluster.Range{First: 512, Last: 1023}
	for _, c := range []struct {
		text, name string
		workers    cluster.Range
		want       int
	}{
		{"0", "", all, 0}, {" 010\r", "", all, 10}, {"7", "", upper, 7}, {"17:25", "", all, 569},
		{"ordinal", "id-2-sfnode-12", all, 12}, {"Ordinal", "sfnode-3.ids-9.svc", upper, 515},
		{"ip", "", all, 3<<8 | 5}, {"ip", "", upper, 512 + 1<<8 + 5}, {"ip:tun0", "", all, 32}, {"ip:lo", "", all, 1},
		{"mac", "", all, 1<<8 | 2}, {"mac:bridge", "", all, 9},
	} {
		got, err := choose(c.text, c.name, c.workers)
		require.NoError(t, err, c.text)
		require.Equal(t, c.want, got, c.text)
	}
	for text, phrase := range map[string]string{
		"": "want a number", "-1": "want a number", "0x10": "want a number", "1:2:3": "want a number",
		"32:0": "datacenter is 32", "0:32": "machine is 32", "ordinal": `"laptop"`, "ip:eth9": `"eth9"`, "mac:tun0": `"tun0"`,
	} {
		_, err := choose(text, "laptop", all)
		require.ErrorContains(t, err, phrase, text)
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"5", "31:31", "9999999999:1", "ordinal", "ip:", "mac:eth0"} {
		f.Add(seed, "pod-1")
	}
	f.Fuzz(func(t *testing.T, text, name string) {
		if worker, err := choose(text, name, cluster.Range{Last: 1023}); err == nil {
			require.GreaterOrEqual(t, worker, 0)
		}
	})
}
