// Package leaf reads the configuration and the ZooKeeper trees of Meituan Leaf,
// so that sfnode can replace it or run beside it. It never writes to either.
package leaf

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/hashicorp/go-hclog"
	"github.com/magiconair/properties"

	"github.com/sfnode/sfnode/internal/textfile"
)

const starterAddress, starterURL = "leaf.snowflake.address", "leaf.segment.url"

// Config is what sfnode takes from a leaf.properties.
type Config struct {
	Name                string
	Snowflake, Segments bool
	// ZooKeeper is empty if the file names no ensemble.
	ZooKeeper string
	// Warnings name the keys that may not be read as their author meant. They hold no value.
	Warnings []string

	jdbcURL, user, password string
}

// Read parses the file at path.
func Read(path string) (Config, error) {
	text, err := textfile.Read(path)
	if err != nil {
		return Config{}, err
	}
	config, err := Parse(text, os.LookupEnv)
	if err != nil {
		return Config{}, fmt.Errorf("%s: %w", path, err)
	}
	return config, nil
}

// Parse reads text as java.util.Properties does, in ISO 8859-1. It takes the keys of
// Leaf's server and of its Spring Boot starter, and fills placeholders from variable.
func Parse(text []byte, variable func(name string) (string, bool)) (Config, error) {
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
	v := &values{file: file, variable: variable, asked: map[string]bool{"leaf.snowflake.port": true}}
	config := Config{
		Name:      "null", // what Java makes of a null in the path
		ZooKeeper: v.plain("leaf.snowflake.zk.address", starterAddress),
		jdbcURL:   v.plain("leaf.jdbc.url", starterURL),
		user:      v.plain("leaf.jdbc.username", "leaf.segment.username"),
	}
	// Spaces and quotes are part of the name and the password that Leaf uses.
	if name, given := v.exact("leaf.name"); given {
		config.Name = name
	}
	config.password, _ = v.exact("leaf.jdbc.password", "leaf.segment.password")
	if v.sawQuotes { // this file is not read by plain Java, which would fail on them
		config.password, _ = unquote(config.password)
	}
	// The server has both kinds on by default, and the starter only those that are set up.
	ofStarter := v.has(starterAddress) || v.has(starterURL)
	config.Snowflake = v.enabled("leaf.snowflake.enable", !ofStarter || config.ZooKeeper != "")
	config.Segments = v.enabled("leaf.segment.enable", !ofStarter || config.jdbcURL != "")
	v.warnOfUnasked()
	config.Warnings = v.warnings
	return config, nil
}

// Warn logs the warnings.
func (c Config) Warn(log hclog.Logger) {
	for _, warning := range c.Warnings {
		log.Warn("leaf.properties: " + warning)
	}
}

// StoreURL returns Leaf's database as a value for --segment-store.
func (c Config) StoreURL() (string, error) {
	if c.jdbcURL == "" {
		return "", errors.New("leaf.jdbc.url is missing, as is leaf.segment.url, and leaf.segment.enable is true or absent")
	}
	storeURL, err := fromJDBC(c.jdbcURL, c.user, c.password)
	if err != nil {
		return "", fmt.Errorf("the JDBC URL %w; give the database as --segment-store instead", err)
	}
	return storeURL, nil
}
