package fault

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// Whatever a server says is a failure with a class and words, and its wait is never negative.
func FuzzAnyRefusal(f *testing.F) {
	f.Add(uint16(0), `[{"error":{"code":429,"message":"Wait."}}]`, "0.5")
	f.Add(uint16(403), `<html><title>Blocked</title></html>`, "Mon, 01 Jun 2026 10:00:30 GMT")
	f.Add(uint16(500), strings.Repeat(`{"error":[`, 2000), "1e400")
	f.Fuzz(func(t *testing.T, status uint16, body, after string) {
		failure := Reported(int(status), []byte(body))
		require.NotEmpty(t, failure.Class)
		require.NotEmpty(t, failure.Message)
		require.LessOrEqual(t, len(failure.Message), 3*len(body)+100) // a bad byte becomes three
		require.GreaterOrEqual(t, RetryAfter(http.Header{"Retry-After": {after}}), time.Duration(0))
	})
}
