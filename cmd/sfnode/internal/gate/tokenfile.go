package gate

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/credentials"
	"github.com/sfnode/sfnode/internal/textfile"
)

const (
	// maxTokens bounds the work for each request, and longestSwallowed that for each line.
	maxTokens        = 16
	longestSwallowed = 1024
	// shortestAppended tells a second token from a suffix, as in token-2.
	shortestAppended = 12
)

// ReadToken returns the Token that --token or --token-file gives.
func ReadToken(source credentials.Secret) (Token, error) {
	if source.File == "" || source.Value != "" {
		secret, err := source.Load("--token")
		return NewToken(secret), err
	}
	text, err := textfile.Read(source.File)
	if err != nil {
		// Not the path: a secret given in its place would be printed as one.
		return Token{}, fmt.Errorf("--token-file: %w", cmp.Or(errors.Unwrap(err), err))
	}
	secrets, err := Token{}.parse(string(text))
	if err != nil {
		return Token{}, fmt.Errorf("--token-file: %s: %w", source.File, err)
	}
	return tokenOf(secrets), nil
}

// Reload replaces the secrets of a required Token with those in a token file's
// text. It returns how many there are, or 0 if they are the same as before.
func (t Token) Reload(text string) (count int, err error) {
	secrets, err := t.parse(text)
	if err != nil {
		return 0, err
	}
	if slices.ContainsFunc(secrets, func(secret string) bool { return t.swallows(secret, secrets) }) {
		return 0, errors.New("a token in use has more text behind it on its line; give each token, and each comment, a line of its own")
	}
	if !t.replace(secrets) {
		return 0, nil
	}
	return len(secrets), nil
}

// swallows reports whether a new secret is a token in use that is not kept, followed by a
// note or by another token. `echo NEW >> FILE` does that to a file with no final line end.
func (t Token) swallows(secret string, kept []string) bool {
	if t.Admits(secret) {
		return false
	}
	for end := 1; end < min(len(secret), longestSwallowed); end++ {
		head, rest := secret[:end], secret[end:]
		if (len(rest) >= shortestAppended || strings.ContainsAny(rest[:1], " \t,")) && t.Admits(head) && !slices.Contains(kept, head) {
			return true
		}
	}
	return false
}

// parse takes a file of one line as one token, whatever it holds. A longer file
// is read strictly, or else a title or a note would become a password that is
// easy to guess. No error quotes the file.
func (t Token) parse(text string) (secrets []string, err error) {
	if whole := strings.TrimSpace(text); whole != "" && !strings.ContainsAny(whole, "\r\n") {
		if t.Required() && whole[0] == '#' && !t.Admits(whole) {
			return nil, errors.New("it holds only a comment; add a token")
		}
		return []string{whole}, nil
	}
	for i, line := range strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n") {
		line = strings.TrimSpace(strings.TrimPrefix(line, "\ufeff")) // files that were joined keep their marks
		switch {
		case line == "":
		case line[0] == '#' && t.Required() && t.Admits(line):
			return nil, fmt.Errorf(`line %d is a token in use, but # starts a comment; put \ before it`, i+1)
		case line[0] == '#':
		case line[0] == '\\' && len(line) > 1:
			secrets = append(secrets, line[1:])
		case strings.ContainsFunc(line, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
			return nil, fmt.Errorf(`line %d holds a space or an invisible character; give each token a line, and start a comment's line with #; if the line is one token, put \ before it`, i+1)
		default:
			secrets = append(secrets, line)
		}
	}
	if len(secrets) == 0 || len(secrets) > maxTokens {
		return nil, fmt.Errorf("it holds %d tokens; want 1 to %d, one on each line", len(secrets), maxTokens)
	}
	return secrets, nil
}
