package memory_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory"
	"github.com/agenc-go/agenc/memory/internal/anystore"
	"github.com/agenc-go/agenc/memory/redis"
	"github.com/agenc-go/agenc/memory/redis/redistest"
	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/memory/storetest"
)

var key, otherKey = strings.Repeat("a1", 32), strings.Repeat("b2", 32)

func newFile(t *testing.T) store.Opener { return sqlite.File(filepath.Join(t.TempDir(), "test.db")) }

func TestEncryptedStoresConform(t *testing.T) {
	for name, empty := range map[string]func(*testing.T) store.Opener{
		"in process": func(*testing.T) store.Opener { return memory.InProcess() },
		"sqlite":     newFile,
		"redis":      func(t *testing.T) store.Opener { return redis.URL(redistest.Start(t).URL) },
	} {
		t.Run(name, func(t *testing.T) {
			storetest.TestStore(t, func(t *testing.T) store.Opener { return memory.Encrypted(empty(t), key) })
		})
	}
}

// boot opens a Store as an agent does, and leaves one record in it.
func boot(t *testing.T, opener store.Opener) error {
	m, h := memory.Module(opener), coretest.NewHost()
	if err := m.Register(t.Context(), h); err != nil {
		return err
	}
	var batch store.Batch
	batch.Append("a/journal", store.AnyVersion, []byte("hello"))
	provided, err := store.Token.Resolve(h)
	require.NoError(t, err)
	require.NoError(t, provided.Commit(t.Context(), &batch))
	return m.(module.Stopper).Stop(t.Context())
}

func TestOnlyTheRightKeyOpensAStore(t *testing.T) {
	sealed, plain := newFile(t), newFile(t)
	require.NoError(t, boot(t, memory.Encrypted(sealed, key)))
	require.NoError(t, boot(t, plain))
	for says, opener := range map[string]store.Opener{
		"encrypted with another": memory.Encrypted(sealed, otherKey),
		"no key was given":       sealed,
		"is not encrypted":       memory.Encrypted(plain, key),
	} {
		err := boot(t, opener)
		assert.ErrorIs(t, err, memory.ErrWrongKey)
		assert.ErrorContains(t, err, says)
	}
	assert.NoError(t, boot(t, plain), "a refusal harms nothing")
	assert.NoError(t, boot(t, memory.Encrypted(sealed, " "+strings.ToUpper(key)+"\n")))
	assert.NoError(t, boot(t, store.Borrow(anystore.Open(t, memory.Encrypted(sealed, key)))))
}

func TestAKeyIsRefusedOnDocumentsThatNoAgentWrote(t *testing.T) {
	raw := memstore.New()
	var batch store.Batch
	batch.Put("k", store.Absent, []byte("plain"))
	require.NoError(t, raw.Commit(t.Context(), &batch))
	_, err := memory.Encrypted(store.Borrow(raw), key).Open(t.Context())
	assert.ErrorIs(t, err, memory.ErrWrongKey)
}

func TestABadKeyIsAConfigErrorThatDoesNotQuoteIt(t *testing.T) {
	for _, bad := range []string{"", key[2:], "correct horse battery staple"} {
		opener := memory.Encrypted(sqlite.File(""), bad)
		err := opener.(module.Configured).Config().(interface{ Validate() error }).Validate()
		assert.ErrorContains(t, err, "64 hex digits")
		assert.ErrorContains(t, err, "path", "the inner Store's problem comes too")
		assert.NotContains(t, err.Error(), "horse")
		assert.Contains(t, opener.(secret.Holder).Secrets(), secret.Value(bad))
	}
}

func TestAlteredOrMovedValuesAreErrors(t *testing.T) {
	ctx, raw := t.Context(), memstore.New()
	s := anystore.Open(t, memory.Encrypted(store.Borrow(raw), key))
	var batch store.Batch
	batch.Put("k", store.Absent, []byte("secret"))
	batch.Append("k", store.Absent, []byte("secret"))
	require.NoError(t, s.Commit(ctx, &batch))
	assert.Equal(t, "secret", string(batch.Ops[0].Data), "the caller's batch is as it was")
	doc, err := raw.Get(ctx, "k")
	require.NoError(t, err)
	records, err := raw.Read(ctx, "k", store.Span{})
	require.NoError(t, err)
	assert.NotContains(t, string(doc.Value)+string(records[0].Data), "secret")

	values := [][]byte{nil, []byte("plain"), records[0].Data, doc.Value[:len(doc.Value)-1]}
	for i := range doc.Value {
		flipped := []byte(string(doc.Value))
		flipped[i] ^= 1
		values = append(values, flipped)
	}
	for _, value := range values {
		batch.Reset()
		batch.Put("k", store.AnyVersion, value)
		require.NoError(t, raw.Commit(ctx, &batch))
		_, err := s.Get(ctx, "k")
		assert.ErrorIs(t, err, memory.ErrAltered)
	}

	batch.Reset()
	batch.Put("moved", store.Absent, doc.Value)
	batch.Append("moved", store.Absent, records[0].Data)
	batch.Append("k", 1, records[0].Data)
	require.NoError(t, raw.Commit(ctx, &batch))
	_, err = s.Scan(ctx, store.Range{Prefix: "moved"})
	assert.ErrorIs(t, err, memory.ErrAltered)
	for _, stream := range []string{"moved", "k"} {
		_, err = s.Read(ctx, stream, store.Span{})
		assert.ErrorIs(t, err, memory.ErrAltered)
	}
}
