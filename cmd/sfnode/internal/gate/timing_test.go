package gate

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestTheDrainFitsTheTimeThatTheDeploymentFilesAllow(t *testing.T) {
	require.LessOrEqual(t, LastRequestGrace+DrainTimeout, 10500*time.Millisecond)
}
