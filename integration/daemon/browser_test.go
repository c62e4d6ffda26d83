package daemon_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/integration/testbed/fixture"
)

// browser is one tab of Chromium, driven over WebDriver.
type browser struct {
	t       *testing.T
	session string
}

func newBrowser(t *testing.T) browser {
	t.Helper()
	driver := tool(t, "chromedriver", "--port=0")
	driver.Env = append(driver.Environ(), "HOME="+t.TempDir())
	port := fixture.AwaitOutput(t, fixture.Process(t, driver), `successfully on port (\d+)\.`)
	flags := `"--headless","--disable-gpu","--disable-dev-shm-usage","--no-proxy-server","--disable-background-networking",` +
		`"--disable-component-update","--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"`
	if os.Geteuid() == 0 {
		flags += `,"--no-sandbox"`
	}
	b := browser{t, "http://127.0.0.1:" + port[1] + "/session"}
	var opened struct{ SessionID string }
	require.NoError(t, json.Unmarshal(b.send(http.MethodPost, "", `{"capabilities":{"alwaysMatch":{"goog:chromeOptions":{"args":[`+flags+`]}}}}`), &opened))
	b.session += "/" + opened.SessionID
	t.Cleanup(func() { b.send(http.MethodDelete, "", "") })
	return b
}

func (b browser) send(method, path, body string) json.RawMessage {
	b.t.Helper()
	value, ok := b.try(method, path, body)
	require.True(b.t, ok, "%s", value)
	return value
}

// try returns a command's value, which is the driver's error unless ok.
func (b browser) try(method, path, body string) (value json.RawMessage, ok bool) {
	b.t.Helper()
	request, err := http.NewRequest(method, b.session+path, strings.NewReader(body))
	require.NoError(b.t, err)
	reply, err := (&http.Client{Timeout: fixture.Patience}).Do(request)
	require.NoError(b.t, err)
	defer reply.Body.Close()
	var answer struct{ Value json.RawMessage }
	require.NoError(b.t, json.NewDecoder(reply.Body).Decode(&answer))
	return answer.Value, reply.StatusCode == http.StatusOK
}

func quoted(text string) []byte {
	encoded, _ := json.Marshal(text)
	return encoded
}

func (b browser) open(url string, width, height int) {
	b.send(http.MethodPost, "/goog/cdp/execute", fmt.Sprintf(
		`{"cmd":"Emulation.setDeviceMetricsOverride","params":{"width":%d,"height":%d,"deviceScaleFactor":1,"mobile":false}}`, width, height))
	b.send(http.MethodPost, "/url", fmt.Sprintf(`{"url":%s}`, quoted(url)))
}

// script is the command for a JavaScript expression, in which $ finds an element.
func script(expression string) string {
	return fmt.Sprintf(`{"script":%s,"args":[]}`, quoted("const $ = s => document.querySelector(s); return String("+expression+")"))
}

func (b browser) eval(expression string) (value string) {
	b.t.Helper()
	require.NoError(b.t, json.Unmarshal(b.send(http.MethodPost, "/execute/sync", script(expression)), &value))
	return value
}

// await waits, with no reload, until the text of an element matches pattern. A script fails while a form's answer replaces the page.
func (b browser) await(selector, pattern string) {
	b.t.Helper()
	fixture.Eventually(b.t, func() error {
		var text string
		value, ok := b.try(http.MethodPost, "/execute/sync", script(fmt.Sprintf(`$(%s)?.innerText.replace(/\s+/g, " ")`, quoted(selector))))
		if !ok || json.Unmarshal(value, &text) != nil || !regexp.MustCompile(pattern).MatchString(text) {
			return fmt.Errorf("%s shows %.500s, want %s", selector, value, pattern)
		}
		return nil
	})
}

// decode pastes the value of a JavaScript expression, presses the button, and waits for the answer.
func (b browser) decode(expression string) {
	b.t.Helper()
	b.eval(`($("textarea").value = ` + expression + `, $("#decode").id = "sent", $("button").click())`)
	b.await("#decode", "Decode")
}
