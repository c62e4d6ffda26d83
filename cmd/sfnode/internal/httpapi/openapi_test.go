package httpapi

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strconv"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
)

func description(t *testing.T) *openapi3.T {
	t.Helper()
	document, err := openapi3.NewLoader().LoadFromData([]byte(openAPI))
	require.NoError(t, err)
	require.NoError(t, document.Validate(t.Context()))
	return document
}

func TestTheDescriptionListsExactlyTheRoutes(t *testing.T) {
	var routed []string
	for _, route := range (&Server{Service: service.New(service.Config{})}).routes() {
		routed = append(routed, route.pattern)
	}
	require.ElementsMatch(t, routed, slices.Collect(maps.Keys(description(t).Paths.Map())))
}

// The daemon is asked in every state. Each reply must fit the description, and
// each described reply must be seen.
func TestRepliesAndDescriptionAgree(t *testing.T) {
	t.Parallel()
	document, rig, closed := description(t), servicetest.New(t, nil), servicetest.New(t, nil)
	require.NoError(t, closed.Segments.Close())
	// The protocol treats both families of counters alike, so segments stand in for ZooKeeper's sequences.
	from := func(source *service.Snowflake, of servicetest.Rig) http.Handler {
		return served(t, servicetest.Watched(t, service.Config{Snowflake: source, Segments: of.Counters, Sequences: of.Counters, Numbers: of.Declared}), gate.Token{})
	}
	states := []http.Handler{
		from(rig.Snowflake, rig),
		from(servicetest.Unjoined(t, t.TempDir()), closed),
		from(nil, servicetest.Rig{}),
		served(t, rig.Service, gate.NewToken("secret")),
	}
	variable := regexp.MustCompile(`\{\w+\}`)
	for path, item := range document.Paths.Map() {
		seen := map[string]bool{}
		for _, value := range []string{"orders", "1050118621198921728"} {
			for _, query := range []string{"", "?count=3", "?count=0", "?version=4", "?for=all", "?for=typo", "?snowflakeId=1050118621198921728", "?cross-site"} {
				for _, handler := range states {
					request := httptest.NewRequest(http.MethodGet, variable.ReplaceAllString(path, value)+query, nil)
					if query == "?cross-site" {
						request.Header.Set("Sec-Fetch-Site", "cross-site")
					}
					reply := httptest.NewRecorder()
					handler.ServeHTTP(reply, request)
					seen[strconv.Itoa(reply.Code)] = true
					route := &routers.Route{Spec: document, Path: path, PathItem: item, Method: http.MethodGet, Operation: item.Get}
					require.NoError(t, openapi3filter.ValidateResponse(t.Context(), &openapi3filter.ResponseValidationInput{
						RequestValidationInput: &openapi3filter.RequestValidationInput{Request: request, Route: route},
						Status:                 reply.Code, Header: reply.Header(), Body: io.NopCloser(reply.Body),
						Options: &openapi3filter.Options{IncludeResponseStatus: true},
					}), "%s answers %d", request.URL, reply.Code)
					if path != "/metrics" && reply.Code != http.StatusFound {
						require.Equal(t, "no-store", reply.Header().Get("Cache-Control"), request.URL)
					}
				}
			}
		}
		require.ElementsMatch(t, slices.Collect(maps.Keys(item.Get.Responses.Map())), slices.Collect(maps.Keys(seen)), path)
	}
}
