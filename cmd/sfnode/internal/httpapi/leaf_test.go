package httpapi

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/sfnode/sfnode/cmd/sfnode/internal/gate"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service"
	"github.com/sfnode/sfnode/cmd/sfnode/internal/service/servicetest"
)

func TestKeysMatchAsInLeaf(t *testing.T) {
	t.Parallel()
	rig := servicetest.New(t, nil)
	// An ID's first digit tells its counter.
	for name, start := range map[string]int64{"pay": 2000, "pay.refund": 3000, "crm.lead": 4000, "a;b": 5000, "订单": 6000} {
		require.NoError(t, rig.Segments.Create(t.Context(), name, start, 100))
	}
	alone := served(t, servicetest.Watched(t, service.Config{Segments: rig.Counters, LeafKeys: true}), gate.Token{})
	plain := served(t, rig.Service, gate.Token{})
	beside := served(t, servicetest.Watched(t, service.Config{Segments: rig.Counters, BesideLeaf: true, LeafKeys: true}), gate.Token{})
	for key, want := range map[string]string{
		"pay": "^2", "pay/": "^2", "pay;jsessionid=A.1": "^2", "pay.json": "^2", "pay.": "^2", "pay%2Eid;v=1": "^2",
		"pay.refund/": "^3", "pay.refund;v=1/": "^3", "pay.refund.id": "^3",
		"crm.lead": "^4", "a%3Bb": "^5", "a;b": "^5", "%E8%AE%A2%E5%8D%95.id": "^6",
		"pay.id/": "not_found", "pay.a.b": "not_found", ".pay": "not_found", "pay/id": "no such route",
	} {
		for _, handler := range []http.Handler{alone, alone, beside, beside} {
			require.Regexp(t, want, ask(handler, http.MethodGet, "/api/segment/get/"+key).Body.String(), key)
		}
	}
	for _, key := range []string{"pay.refund", "pay.refund;a=1", "pay.refund;a=1.2"} {
		require.Regexp(t, "^3", body(t, alone, "/api/segment/get/"+key))
		require.Regexp(t, "^3", body(t, plain, "/api/segment/get/"+key))
		refusal := ask(beside, http.MethodGet, "/api/segment/get/"+key)
		require.Equal(t, http.StatusInternalServerError, refusal.Code)
		require.Contains(t, refusal.Body.String(), `\"pay\" and \"pay.refund\" both exist`)
	}
	for _, key := range []string{"pay.refnud", "pay.refnud;a=1", "pay.refund.id"} {
		require.Contains(t, ask(plain, http.MethodGet, "/api/segment/get/"+key).Body.String(), "not_found", key)
	}
	require.Equal(t, http.StatusNotFound, ask(alone, http.MethodGet, "/v1/segment/pay.json").Code)
	require.Regexp(t, `^\d{19}$`, body(t, plain, "/api/snowflake/get/any.key/"))
}

func TestNoCounterStandsInForADeletedOne(t *testing.T) {
	t.Parallel()
	rig := servicetest.New(t, nil)
	for _, name := range []string{"pay", "pay.item", "pay;old"} {
		require.NoError(t, rig.Segments.Create(t.Context(), name, 1, 100))
	}
	require.NoError(t, rig.Segments.Delete(t.Context(), "pay.item"))
	require.NoError(t, rig.Segments.Delete(t.Context(), "pay;old"))
	for _, beside := range []bool{false, true} {
		handler := served(t, servicetest.Watched(t, service.Config{Segments: rig.Counters, BesideLeaf: beside, LeafKeys: true}), gate.Token{})
		for _, key := range []string{"pay.item", "pay.item;a=1", "pay;old"} {
			refusal := ask(handler, http.MethodGet, "/api/segment/get/"+key)
			require.Equal(t, http.StatusInternalServerError, refusal.Code, key)
			require.Contains(t, refusal.Body.String(), "deleted", key)
		}
		require.Regexp(t, `^\d+$`, body(t, handler, "/api/segment/get/pay.json"))
	}
}

func TestLeafsRoutesFollowAccept(t *testing.T) {
	t.Parallel()
	handler := served(t, servicetest.New(t, nil).Service, gate.Token{})
	for accept, want := range map[string]string{
		"": plainText, "*/*": plainText, "nonsense;;": plainText, "application/json;q=0": plainText,
		"text/plain, application/json, application/*+json, */*": plainText,
		"text/html, image/gif, *; q=.2, */*; q=.2":              plainText,
		"application/json;q=0.5, text/*":                        plainText,
		"application/json, application/*+json":                  jsonText,
		"Application/JSON; charset=UTF-8":                       jsonText,
		"*/*, application/json":                                 jsonText,
		"text/plain;q=0.1, application/json":                    jsonText,
	} {
		for _, path := range []string{"/api/snowflake/get/orders", "/api/segment/get/orders"} {
			request, reply := httptest.NewRequest(http.MethodGet, path, nil), httptest.NewRecorder()
			request.Header.Set("Accept", accept)
			handler.ServeHTTP(reply, request)
			require.Equal(t, want, reply.Header().Get("Content-Type"), accept)
			require.Regexp(t, `\A\d+\z`, reply.Body.String())
		}
	}
	require.Contains(t, ask(handler, http.MethodGet, "/decodeSnowflakeId").Body.String(), "errorMsg")
	require.Contains(t, body(t, handler, "/decodeSnowflakeId/?snowflakeId="), "errorMsg")
}
