package farcaster

import (
	"net/http"
	"strconv"
	"testing"
	"time"
)

func FuzzRetryAfterIsNeverNegative(f *testing.F) {
	for _, seed := range []string{"3", "-1", "2147483647", "99999999999", "Fri, 31 Dec 9999 23:59:59 GMT", "Sunday, 06-Nov-94 08:49:37 GMT", ""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		wait := retryAfter(http.Header{"Retry-After": {text}})
		seconds, err := strconv.ParseUint(text, 10, 16)
		if wait < 0 || err == nil && wait != time.Duration(seconds)*time.Second {
			t.Fatalf("%q means a wait of %v", text, wait)
		}
	})
}
