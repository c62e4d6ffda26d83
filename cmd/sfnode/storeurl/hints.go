package storeurl

import (
	"context"
	"crypto/tls"
	"database/sql/driver"
	"errors"
	"fmt"
	"strings"

	"github.com/go-sql-driver/mysql"
	"github.com/jackc/pgx/v5/pgconn"
)

// hinting adds the likely cause to a database's refusal to connect.
type hinting struct {
	driver.Connector
	password string
}

func (h hinting) Connect(ctx context.Context) (driver.Conn, error) {
	conn, err := h.Connector.Connect(ctx)
	if hint := h.hintFor(err); hint != "" {
		return nil, fmt.Errorf("%w (%s)", err, hint)
	}
	return conn, err
}

func (h hinting) hintFor(err error) string {
	ofMySQL, _ := errors.AsType[*mysql.MySQLError](err)
	ofPostgres, _ := errors.AsType[*pgconn.PgError](err)
	untrusted, _ := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case ofMySQL != nil && ofMySQL.Number == 1045, ofPostgres != nil && (ofPostgres.Code == "28P01" || strings.HasSuffix(ofPostgres.Message, "authentication failed")):
		return passwordHint(h.password)
	case ofMySQL != nil && ofMySQL.Number == 1524:
		return "the user does not exist, or its account needs a login plugin that the server has turned off"
	case ofMySQL != nil && ofMySQL.Number == 3159:
		return "add tls=true to the store's URL or, for the certificate that MySQL makes for itself, " + selfMadeAdvice
	case untrusted != nil && strings.Contains(untrusted.UnverifiedCertificates[0].Subject.CommonName, "Auto_Generated"):
		return "MySQL made this certificate itself, and it names no host; the store's URL needs " + selfMadeAdvice
	}
	return ""
}

const selfMadeAdvice = "tls=verify-ca&tls-ca=FILE, where FILE is a copy of ca.pem from this server's data directory"

func passwordHint(password string) string {
	switch {
	case strings.TrimSpace(password) != password:
		return "the password starts or ends with white space, which is sent as part of it"
	case len(password) > 1 && strings.Trim(password[:1]+password[len(password)-1:], `"'`) == "":
		return "the password is in quotes, which are sent as part of it"
	}
	return ""
}
