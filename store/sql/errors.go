package sql

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sfnode/sfnode/lease"
	"github.com/sfnode/sfnode/store/internal/remote"
)

// serverError is an error as PostgreSQL's drivers report it.
type serverError interface {
	error
	SQLState() string
}

// sqlState returns PostgreSQL's code for err, if it has one.
func sqlState(err error) string {
	if coded, ok := errors.AsType[serverError](err); ok {
		return coded.SQLState()
	}
	return ""
}

// mysqlNumber returns MySQL's code for err, or 0. Without importing the driver
// it is to be had only from the text, "Error 1062 (23000): ...".
func mysqlNumber(err error) int {
	for ; err != nil; err = errors.Unwrap(err) {
		var number int
		if _, scanErr := fmt.Sscanf(err.Error(), "Error %d", &number); scanErr == nil {
			return number
		}
	}
	return 0
}

func isDuplicate(err error) bool { return mysqlNumber(err) == 1062 || sqlState(err) == "23505" }

func isMissingTable(err error) bool { return mysqlNumber(err) == 1146 || sqlState(err) == "42P01" }

func isMissingColumn(err error) bool { return mysqlNumber(err) == 1054 || sqlState(err) == "42703" }

// isForeignText is MySQL's answer to a comparison with text that the column's character set lacks.
func isForeignText(err error) bool { return mysqlNumber(err) == 1267 || mysqlNumber(err) == 3988 }

// needsPerson tells wrong credentials, rights and schemas from an outage. A
// read-only server is an outage: that is how a failover looks.
func needsPerson(err error) bool {
	numbers := []int{
		1044, 1045, 1130, 1698, // access denied
		1820, 1862, 3118, 4151, // password expired, account locked
		1524,             // the login plugin is off, which MySQL 8.4 also tells some unknown users
		3159,             // TLS required
		1142, 1143, 1227, // a privilege is missing
		1046, 1049, 1054, // no such database or column
		1264, 1267, 1364, 1366, 1406, 3988, // a value does not fit its column or character set
	}
	// Bad data, credentials, database and schema; bad statement or privilege.
	classes := []string{"22", "28", "3D", "3F", "42"}
	state := sqlState(err)
	return slices.Contains(numbers, mysqlNumber(err)) || len(state) == 5 && slices.Contains(classes, state[:2])
}

func lacksTLS(err error) bool {
	text := err.Error()
	return strings.HasSuffix(text, "server does not support TLS") || strings.HasSuffix(text, "server refused TLS connection")
}

func explain(err error) error {
	switch {
	case err == nil || errors.Is(err, lease.ErrRefused):
		return err
	case needsPerson(err) || lacksTLS(err):
		return fmt.Errorf("%w: %w", lease.ErrRefused, err)
	}
	return remote.ExplainTLS(err)
}
