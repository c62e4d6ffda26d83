// Package leaf reads the configuration and the ZooKeeper tree of Meituan Leaf,
// so that sfnode can replace it or run beside it. It never writes to either.
package leaf

import (
	"errors"
	"fmt"
	"strings"

	"github.com/magiconair/properties"

	"github.com/sfnode/sfnode/internal/textfile"
)

// Config is what sfnode takes from a leaf.properties.
type Config struct {
	Name                string
	Snowflake, Segments bool
	// ZooKeeper is empty if the file names no ensemble.
	ZooKeeper string

	jdbcURL, user, password string
}

// Read parses the file at path.
func Read(path string) (Config, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Config{}, err
	}
	config, err := Parse(text)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads text as java.util.Properties does: ISO 8859-1, with no ${}
// expansion. Unlike Java it ignores spaces after a value, except in the name
// and the password, where they are part of what Leaf uses.
func Parse(text []byte) (Config, error) {
	// The library would end a continued line at the LF of a CRLF, and wants one after a last backslash.
	lines := strings.ReplaceAll(string(text), "\r\n", "\n") + "\n"
	loader := properties.Loader{Encoding: properties.ISO_8859_1, DisableExpansion: true}
	file, err := loader.LoadBytes([]byte(lines))
	if err != nil {
		return Config{}, err
	}
	if file.FilterPrefix("leaf.").Len() == 0 {
		return Config{}, errors.New("it has no key that starts with leaf.")
	}
	trimmed := func(key, absent string) string { return strings.TrimSpace(file.GetString(key, absent)) }
	return Config{
		Name:      file.GetString("leaf.name", "null"), // what Java makes of a null in the path
		Snowflake: strings.EqualFold(trimmed("leaf.snowflake.enable", "true"), "true"),
		Segments:  strings.EqualFold(trimmed("leaf.segment.enable", "true"), "true"),
		ZooKeeper: trimmed("leaf.snowflake.zk.address", ""),
		jdbcURL:   trimmed("leaf.jdbc.url", ""),
		user:      trimmed("leaf.jdbc.username", ""),
		password:  file.GetString("leaf.jdbc.password", ""),
	}, nil
}

// StoreURL returns Leaf's database as a value for --segment-store.
func (c Config) StoreURL() (string, error) {
	if c.jdbcURL == "" {
		return "", errors.New("leaf.jdbc.url is missing, and leaf.segment.enable is true or absent")
	}
	storeURL, err := fromJDBC(c.jdbcURL, c.user, c.password)
	if err != nil {
		return "", fmt.Errorf("leaf.jdbc.url %w; give the database as --segment-store instead", err)
	}
	return storeURL, nil
}
