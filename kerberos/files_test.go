package kerberos

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/oiweiwei/gokrb5.fork/v9/iana/etypeID"
	"github.com/oiweiwei/gokrb5.fork/v9/keytab"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func save(t *testing.T, directory, name, content string) string {
	t.Helper()
	path := filepath.Join(directory, name)
	require.NoError(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestKrb5ConfAsPeopleHaveIt(t *testing.T) {
	included, home := t.TempDir(), t.TempDir()
	save(t, included, "crypto-policies", "[libdefaults]\npermitted_enctypes = DEFAULT -rc4\ndefault_realm = CORP.TEST\n")
	save(t, included, "ids.conf", "[realms]\n CORP.TEST =\n {\n  kdc = first.test\n }\n")
	save(t, included, "ids.conf~", "[realms]\n CORP.TEST = {\n  kdc = backup.test\n }\n")
	text := "\ufeff# comment\nincludedir " + included + "\nincludedir " + filepath.Join(home, "absent") + `
[libdefaults]
	default_realm = LATER.TEST
	dns_canonicalize_hostname = fallback
	rdns = false ; a note
	renew_lifetime = 7d 0h
	default_ccache_name = KEYRING:persistent:%{uid}
[realms]
	CORP.TEST = {
		kdc = second.test:750 # a note
#		kdc = retired.test
		v4_instance_convert = {
			kdc = nested.test
		}
		auth_to_local = RULE:[2:$1@$0](.{2,}@CORP.TEST)s/@.*//
		kdc = [::1]
	}
[domain_realm]
	.Hadoop.test = HADOOP.TEST
`
	main := save(t, home, "krb5.conf", strings.ReplaceAll(text, "\n", "\r\n"))
	read, err := readSettings(filepath.Join(home, "none.conf") + string(os.PathListSeparator) + main)
	require.NoError(t, err)
	assert.Equal(t, "CORP.TEST", read.library.LibDefaults.DefaultRealm)
	assert.True(t, read.canonicalize)
	assert.False(t, read.reverseDNS)
	assert.Equal(t, "HADOOP.TEST", read.library.ResolveRealm("zk1.hadoop.test"))
	var kdcs []string
	for _, realm := range read.library.Realms {
		if realm.Realm == "CORP.TEST" {
			kdcs = append(kdcs, realm.KDC...)
		}
	}
	assert.Equal(t, []string{"first.test:88", "second.test:750", "[::1]:88"}, kdcs)

	t.Setenv("KRB5CCNAME", "")
	_, err = New(Config{Krb5Conf: main})
	assert.ErrorContains(t, err, "of type KEYRING")
}

func TestBadFilesAreNamedAndNoKeyShows(t *testing.T) {
	home := t.TempDir()
	conf := save(t, home, "krb5.conf", "[libdefaults]\ndns_lookup_kdc = no\n[realms]\nA.TEST = {\nkdc = 127.0.0.1\n}\n")
	keys := keytab.New()
	require.NoError(t, keys.AddEntry("one", "A.TEST", "password", time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96))
	require.NoError(t, keys.AddEntry("far", "B.TEST", "password", time.Now(), 1, etypeID.AES256_CTS_HMAC_SHA1_96))
	require.NoError(t, keys.AddEntry("old", "A.TEST", "password", time.Now(), 1, etypeID.RC4_HMAC))
	encoded, err := keys.Marshal()
	require.NoError(t, err)
	whole := save(t, home, "whole", string(encoded))
	_, err = New(Config{Keytab: whole, Principal: "one", Krb5Conf: conf})
	require.NoError(t, err)

	for cause, config := range map[string]Config{
		"there is no krb5.conf":    {Keytab: whole, Krb5Conf: filepath.Join(home, "absent")},
		"in a loop":                {Keytab: whole, Krb5Conf: save(t, home, "loop", "include "+filepath.Join(home, "loop"))},
		"cannot read the keytab":   {Keytab: home, Krb5Conf: conf},
		"or not a keytab":          {Keytab: save(t, home, "short", string(encoded[:len(encoded)-9])), Krb5Conf: conf},
		"or not a ticket cache":    {TicketCache: save(t, home, "empty", ""), Krb5Conf: conf},
		"give one of them":         {Keytab: whole, Krb5Conf: conf},
		`principals ["one@A.TEST"`: {Keytab: whole, Principal: "one@B.TEST", Krb5Conf: conf},
		"no AES key":               {Keytab: whole, Principal: "old", Krb5Conf: conf},
		"names no kdc":             {Keytab: whole, Principal: "far", Krb5Conf: conf},
		"not both":                 {Keytab: whole, TicketCache: whole},
	} {
		_, err := New(config)
		require.ErrorContains(t, err, cause)
		assert.NotContains(t, err.Error(), string(keys.Entries[0].Key.KeyValue))
	}
}
