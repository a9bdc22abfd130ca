package embed

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzBaseURL(f *testing.F) {
	for _, seed := range []string{"h.test", "[::1]", "https://h.test/v1/embeddings/", "http://h.test:9/api/embed"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, address string) {
		for _, s := range []service{ollamaService{}, openAIService{}} {
			if u, err := s.base(address); err == nil {
				require.Contains(t, []string{"http", "https"}, u.Scheme)
				require.NotEmpty(t, u.Hostname())
			}
		}
	})
}
