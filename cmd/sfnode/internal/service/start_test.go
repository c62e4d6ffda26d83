package service_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
	"github.com/sfnode/sfnode/internal/cause"
)

func TestADaemonEitherIssuesOrGivesUp(t *testing.T) {
	t.Parallel()
	ask := func(rig servicetest.Rig, counter string) error {
		_, err := rig.One(t.Context(), service.Request{Mode: service.ModeSegment, Name: counter, Client: rig.Client("")})
		return err
	}
	serving, failing := servicetest.New(t, nil), servicetest.New(t, nil)
	require.NoError(t, ask(serving, "orders"))
	require.False(t, serving.GiveUp())
	require.NoError(t, ask(serving, "orders"))

	require.Error(t, ask(failing, "typo"))
	require.True(t, failing.GiveUp())
	require.Equal(t, "shutting_down", cause.Of(ask(failing, "orders")))
}
