package docs_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

func TestEveryAlertPointsToAWholeEntryOfItsOwn(t *testing.T) {
	const runbook = "docs/how-to/alerts.md"
	var file struct {
		Groups []struct {
			Rules []struct {
				Alert       string
				Annotations map[string]string
			}
		}
	}
	require.NoError(t, yaml.Unmarshal([]byte(fixture.Read(t, root+"/deploy/alerts.yml")), &file))
	page := fixture.Read(t, root+"/"+runbook)

	var alerts []string
	for _, group := range file.Groups {
		for _, rule := range group.Rules {
			alerts = append(alerts, rule.Alert)
			assert.Regexp(t, "^https://.*/"+runbook+"#"+strings.ToLower(rule.Alert)+"$", rule.Annotations["runbook_url"])

			_, rest, _ := strings.Cut(page, "\n### "+rule.Alert+"\n")
			entry, _, _ := strings.Cut(rest, "\n#")
			assert.Equal(t, []string{"Meaning.", "Can IDs repeat?", "Check.", "Do."}, groups(`\n\n\*\*(.+?)\*\* \S`, "\n"+entry), rule.Alert)
		}
	}
	require.NotEmpty(t, alerts)
	assert.ElementsMatch(t, alerts, groups(`(?m)^### (.*)$`, page))
}
