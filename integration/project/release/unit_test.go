package release_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// On Linux, Go lists the network interfaces through a netlink socket. Without
// one, --worker-id ip and mac fail, and systemd restarts the daemon for ever.
func TestTheUnitAllowsEverySocketThatTheDaemonOpens(t *testing.T) {
	require.ElementsMatch(t, []string{"AF_INET", "AF_INET6", "AF_NETLINK", "AF_UNIX"}, strings.Fields(unitSetting(t, "RestrictAddressFamilies")))
}
