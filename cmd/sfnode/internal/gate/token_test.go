package gate

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
)

func fromFile(t *testing.T, text string) (Token, error) {
	t.Helper()
	path := filepath.Join(t.TempDir(), "tokens")
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return ReadToken(credentials.Secret{File: path})
}

func TestTokenFilesAsPeopleSaveThem(t *testing.T) {
	for text, want := range map[string][]string{
		"a":                          {"a"},
		"\n #a, b # c \r\n\r\n":      {"#a, b # c"},
		`\a`:                         {`\a`},
		"a\nb":                       {"a", "b"},
		"a\rb\r":                     {"a", "b"},
		"\ufeffa\r\n\ufeffb\r\n":     {"a", "b"},
		"\xff\xfea\x00\n\x00b\x00":   {"a", "b"},
		"# May\n\ta\u00a0\n\n#b\nc#": {"a", "c#"},
		"\\#a b\nc":                  {"#a b", "c"},
	} {
		token, err := fromFile(t, text)
		require.NoError(t, err, "%q", text)
		require.Equal(t, tokenOf(want).accepted.Load(), token.accepted.Load(), "%q", text)
		for _, secret := range want {
			require.True(t, token.Admits(secret))
		}
		require.False(t, token.Admits(""))
	}
}

func TestABadTokenFileIsExplainedAndChangesNothing(t *testing.T) {
	for text, cause := range map[string]string{
		"":                             "0 tokens",
		"#s3cret\n#b":                  "0 tokens",
		"# s3cret":                     "only a comment",
		"#old\ns3cret":                 "line 1 is a token in use",
		"a\r\ns3cret # May":            "line 2 holds a space",
		"s3cret\nb\x00c\x00":           "line 2 holds a space or an invisible",
		"-----BEGIN KEY-----\ns3cret":  "line 1",
		strings.Repeat("s3cret\n", 17): "17 tokens",
	} {
		token := NewToken("#old")
		_, err := token.Reload(text)
		require.ErrorContains(t, err, cause)
		require.NotContains(t, err.Error(), "s3cret")
		require.True(t, token.Admits("#old"))
	}
	_, err := ReadToken(credentials.Secret{File: "s3cret"})
	require.ErrorIs(t, err, os.ErrNotExist)
	require.NotContains(t, err.Error(), "s3cret")
	_, err = ReadToken(credentials.Secret{File: "a", Value: "b"})
	require.ErrorContains(t, err, "not both")
}

func TestTextBehindATokenInUseLocksNoCallerOut(t *testing.T) {
	const appended = "0b9e4d2c7a1f4e63"
	for _, text := range []string{"old" + appended + "\n", "old # May", "old,new", "other\nold" + appended} {
		token := NewToken("old")
		_, err := token.Reload(text)
		require.ErrorContains(t, err, "a line of its own", "%q", text)
		require.True(t, token.Admits("old"))
	}
	for _, steps := range [][]string{{"old-2"}, {"old\nold" + appended, "old" + appended}} {
		token := NewToken("old")
		for _, text := range steps {
			_, err := token.Reload(text)
			require.NoError(t, err, "%q", text)
		}
		require.False(t, token.Admits("old"))
	}
}

func TestAPassLastsAsLongAsItsToken(t *testing.T) {
	token := NewToken("old")
	pass, admitted := token.Admit("old")
	require.True(t, admitted)
	for _, step := range []struct {
		text      string
		count     int
		withdrawn bool
	}{{"old\n", 0, false}, {"new\nold", 2, false}, {"new", 1, true}} {
		count, err := token.Reload(step.text)
		require.NoError(t, err)
		require.Equal(t, step.count, count)
		require.Equal(t, step.withdrawn, pass.Withdrawn())
	}
}
