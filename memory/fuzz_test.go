package memory

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/secret"
)

// A sealed value opens only as it was written, and only in its place.
func FuzzSealedValue(f *testing.F) {
	f.Add([]byte("hello"), "a/key", "a/other", uint16(0), uint8(3))
	aead, err := newCipher(secret.Value(strings.Repeat("5e", 32)))
	require.NoError(f, err)
	s := &sealedStore{aead: aead}
	f.Fuzz(func(t *testing.T, plain []byte, key, other string, at uint16, flip uint8) {
		sealed := s.seal(place{inDocument, key, 0}, plain)
		opened, err := s.unseal(place{inDocument, key, 0}, sealed)
		require.NoError(t, err)
		require.Equal(t, string(plain), string(opened))

		_, err = s.unseal(place{inDocument, other, 0}, sealed)
		require.Equal(t, key == other, err == nil)
		_, err = s.unseal(place{inDocument, key, 0}, sealed[:int(at)%len(sealed)])
		require.ErrorIs(t, err, ErrAltered)
		sealed[int(at)%len(sealed)] ^= flip
		_, err = s.unseal(place{inDocument, key, 0}, sealed)
		require.Equal(t, flip == 0, err == nil)
	})
}
