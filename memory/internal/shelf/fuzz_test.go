package shelf

import (
	"encoding/base64"
	"testing"

	"github.com/stretchr/testify/require"
)

// A vector that is read has lost none of its bytes.
func FuzzVector(f *testing.F) {
	for _, seed := range []string{"", "AACAPwAAAEA=", "AACAPwA="} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		var v Vector
		if v.UnmarshalText(text) != nil {
			return
		}
		again, err := v.MarshalText()
		require.NoError(t, err)
		stored, _ := base64.StdEncoding.AppendDecode(nil, text)
		require.Equal(t, base64.StdEncoding.EncodeToString(stored), string(again))
	})
}
