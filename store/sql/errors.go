package sql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/store/internal/remote"
)

// serverError is an error as PostgreSQL's drivers report it.
type serverError interface {
	error
	SQLState() string
}

// codeOf returns PostgreSQL's state for err, or MySQL's number, or "". Without importing
// the driver, the number is to be had only from the text, "Error 1062 (23000): ...".
func codeOf(err error) string {
	if coded, ok := errors.AsType[serverError](err); ok {
		return coded.SQLState()
	}
	for ; err != nil; err = errors.Unwrap(err) {
		var number int
		if _, scanErr := fmt.Sscanf(err.Error(), "Error %d", &number); scanErr == nil {
			return strconv.Itoa(number)
		}
	}
	return ""
}

var errReadOnly = errors.New("the server is read-only")

func hasCode(err error, codes ...string) bool { return slices.Contains(codes, codeOf(err)) }

func isDuplicate(err error) bool     { return hasCode(err, "1062", "23505") }
func isMissingTable(err error) bool  { return hasCode(err, "1146", "42P01") }
func isMissingColumn(err error) bool { return hasCode(err, "1054", "42703") }

// isForeignText is MySQL's answer to a comparison with text that the column's character set lacks.
func isForeignText(err error) bool { return hasCode(err, "1267", "3988") }

// lostRace reports a transaction that the server undid in favour of another, as Galera does to one of two writers.
func lostRace(err error) bool { return hasCode(err, "1020", "1213", "3101", "40001", "40P01") }

func isReadOnly(err error) bool {
	return errors.Is(err, errReadOnly) || hasCode(err, "1290", "1792", "1836", "25006")
}

// needsPerson tells wrong credentials, rights and schemas from an outage. A
// read-only server is an outage: that is how a failover looks.
func needsPerson(err error) bool {
	numbers := []string{
		"1044", "1045", "1130", "1698", // access denied
		"1820", "1862", "3118", "4151", // password expired, account locked
		"1524",                 // the login plugin is off, which MySQL 8.4 also tells some unknown users
		"3159",                 // TLS required
		"1142", "1143", "1227", // a privilege is missing
		"1046", "1049", "1054", // no such database or column
		"1264", "1267", "1364", "1366", "1406", "3988", // a value does not fit its column or character set
		"1048", "1452", "3819", "4025", "23502", "23503", "23514", // a row breaks a constraint, other than a unique key
	}
	// Bad data, credentials, database and schema; bad statement or privilege.
	classes := []string{"22", "28", "3D", "3F", "42"}
	code := codeOf(err)
	return slices.Contains(numbers, code) || len(code) == 5 && slices.Contains(classes, code[:2])
}

// poolerRefuses goes by the text, since PgBouncer has one code for all its errors, outages too.
func poolerRefuses(err error) bool {
	return hasCode(err, "08P01") && poolerRefusal.MatchString(err.Error())
}

var poolerRefusal = regexp.MustCompile(`authentication failed|no such (database|user)|does not exist|login rejected|SSL required|unsupported startup parameter`)

func lacksTLS(err error) bool {
	text := err.Error()
	return strings.HasSuffix(text, "server does not support TLS") || strings.HasSuffix(text, "server refused TLS connection")
}

func explain(err error) error {
	switch {
	case err == nil || errors.Is(err, lease.ErrRefused):
		return err
	case needsPerson(err) || poolerRefuses(err) || lacksTLS(err):
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	return remote.ExplainTLS(err)
}
