package leaf

import (
	"cmp"
	"errors"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

var jdbcPattern = regexp.MustCompile(`^(?i:jdbc:(mysql|mariadb|postgresql))://([^/?]*)/([^/?]+)(?:\?(.*))?$`)

// fromJDBC keeps the address, the credentials and any demand for TLS. The other
// parameters tune Java's driver, and are dropped. No error quotes the URL, which
// may hold a password.
func fromJDBC(jdbcURL, user, password string) (string, error) {
	parts := jdbcPattern.FindStringSubmatch(jdbcURL)
	if parts == nil {
		return "", errors.New("is not jdbc:mysql://, jdbc:mariadb:// or jdbc:postgresql:// followed by HOST[:PORT]/DATABASE")
	}
	driver, host, parameters := strings.ToLower(parts[1]), cmp.Or(parts[2], "localhost"), parseParameters(parts[4])
	if strings.ContainsAny(host, ",(@") {
		return "", errors.New("must name one plain host, since a failover to a replica can repeat IDs")
	}
	target := url.URL{Scheme: "mysql", Host: host, Path: "/" + unescape(parts[3])}
	// Both of MySQL's and PostgreSQL's drivers are given the two by Leaf, and may also find them in the URL.
	target.User = url.UserPassword(cmp.Or(user, parameters["user"]), cmp.Or(password, parameters["password"]))
	query := mysqlQuery(parameters)
	if driver == "postgresql" {
		target.Scheme, query = "postgres", postgresQuery(parameters)
	}
	target.RawQuery = strings.ReplaceAll(query.Encode(), "+", "%20")
	return target.String(), nil
}

// parseParameters folds the names' case, and takes &amp; as it is left by copying from XML.
func parseParameters(query string) map[string]string {
	parameters := map[string]string{}
	for pair := range strings.SplitSeq(strings.ReplaceAll(query, "&amp;", "&"), "&") {
		name, value, _ := strings.Cut(pair, "=")
		parameters[strings.ToLower(strings.TrimSpace(name))] = unescape(value)
	}
	return parameters
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

func mysqlQuery(parameters map[string]string) url.Values {
	mode := strings.ToLower(parameters["sslmode"])
	demanded := !slices.Contains([]string{"", "disabled", "disable", "preferred"}, mode) ||
		mode == "" && (strings.EqualFold(parameters["usessl"], "true") || strings.EqualFold(parameters["requiressl"], "true"))
	if !demanded {
		return nil
	}
	query := url.Values{"tls": {"true"}}
	// MariaDB's driver names a PEM file. MySQL's names a Java truststore, which Go cannot read.
	if authority := parameters["serversslcert"]; filepath.IsAbs(authority) {
		query.Set("tls-ca", authority)
		if mode == "verify-ca" || mode == "verify_ca" {
			query.Set("tls", "verify-ca")
		}
	}
	return query
}

func postgresQuery(parameters map[string]string) url.Values {
	query := url.Values{}
	if ssl, given := parameters["ssl"]; given && !strings.EqualFold(ssl, "false") {
		query.Set("sslmode", "verify-full")
	}
	for _, names := range [...][2]string{{"sslmode", "sslmode"}, {"sslrootcert", "sslrootcert"}, {"currentschema", "search_path"}} {
		if value := parameters[names[0]]; value != "" {
			query.Set(names[1], value)
		}
	}
	return query
}
