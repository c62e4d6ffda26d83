package main

import (
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestALongRaiseSaysSoAtOnceAndShowsItsProgress(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var out strings.Builder
		report := raiseProgress(&out)
		for second := range int64(12) {
			report(7_200_000 - 1000*second)
			time.Sleep(time.Second)
		}
		assert.Regexp(t, `^[^\n]*uses up 7200000 numbers[^\n]*\n0% done, about 1h59m59s left\n0% done, about 1h59m49s left\n$`, out.String())
	})
}
