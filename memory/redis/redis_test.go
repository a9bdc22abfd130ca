package redis

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/redis/redistest"
	"github.com/agenc-go/agenc/memory/storetest"
)

const patience = 20 * time.Second

func open(t testing.TB, url string) store.Store {
	t.Helper()
	s, err := URL(url).Open(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, s.Close()) })
	return s
}

// operator returns a function that sends a command as another program would.
func operator(t *testing.T, url string) func(args ...any) any {
	options, err := goredis.ParseURL(url)
	require.NoError(t, err)
	client := newClient(options)
	t.Cleanup(func() { client.Close() })
	return func(args ...any) any {
		t.Helper()
		reply, err := client.Do(t.Context(), args...).Result()
		require.NoError(t, err)
		return reply
	}
}

func appendTo(ctx context.Context, s store.Store, expect int64) error {
	var batch store.Batch
	batch.Append("s", expect, []byte("x"))
	return s.Commit(ctx, &batch)
}

func count(t *testing.T, s store.Store) int {
	t.Helper()
	records, err := s.Read(t.Context(), "s", store.Span{})
	require.NoError(t, err)
	return len(records)
}

func withUser(url, user string) string { return strings.Replace(url, "//", "//"+user+"@", 1) }

func TestConformance(t *testing.T) {
	server := redistest.Start(t)
	// The permissions that the manual names are enough.
	operator(t, server.URL)("ACL", "SETUSER", "agent", "on", ">password", "~Test*", "&Test*", "+@all", "-@dangerous")
	storetest.TestStore(t, func(t *testing.T) store.Opener {
		return URL(withUser(server.URL, "agent:password"), Prefix(t.Name()+":"))
	})
}

func TestAWrongURLIsNamedWithoutItsPassword(t *testing.T) {
	for url, want := range map[string]string{
		" ":                                      "is missing",
		"u:hunter2@127.0.0.1:1":                  "no scheme",
		"redis://u:hunter2/x@127.0.0.1:1":        "percent-encode",
		"redis://:1#hunter2@127.0.0.1:1":         "percent-encode",
		"redis://u:hunter2%@127.0.0.1:1":         "percent-encode",
		"redis://":                               "malformed",
		"http://u:hunter2@127.0.0.1:1":           "unknown scheme",
		"redis://u:hunter2@127.0.0.1:1/?colour=": "parameter",
	} {
		err := URL(url).(config).Validate()
		require.ErrorContains(t, err, want)
		assert.NotContains(t, fmt.Sprintf("%v %+v", err, URL(url)), "hunter2")
	}
}

func TestPasswords(t *testing.T) {
	server := redistest.Start(t, "--requirepass", "open/sesame now")
	right := withUser(server.URL, ":open%2fsesame%20now")
	assert.NoError(t, appendTo(t.Context(), open(t, right+"\n"), 0))
	assert.Subset(t, URL(right).(secret.Holder).Secrets(), []secret.Value{"open/sesame now", "open%2fsesame%20now"})

	_, err := URL(server.URL).Open(t.Context())
	assert.ErrorContains(t, err, "wants a password")
	_, err = URL(withUser(server.URL, ":hunter2")).Open(t.Context())
	require.ErrorContains(t, err, "password was refused")
	assert.NotContains(t, err.Error(), "hunter2")
}

func TestCheckWarnsOfSettingsThatLoseData(t *testing.T) {
	server := redistest.Start(t)
	do, s := operator(t, server.URL), open(t, server.URL)
	warnings := func(s store.Store) []string {
		warnings, err := s.Check(t.Context())
		require.NoError(t, err)
		return warnings
	}
	assert.Empty(t, warnings(s))
	for i, setting := range [][2]string{{"appendonly", "no"}, {"appendfsync", "everysec"}, {"no-appendfsync-on-rewrite", "yes"}, {"maxmemory-policy", "allkeys-lru"}} {
		do("CONFIG", "SET", setting[0], setting[1])
		require.Len(t, warnings(s), i+1)
		assert.Contains(t, warnings(s)[i], fmt.Sprintf("%s %q", setting[0], setting[1]))
	}
	do("ACL", "SETUSER", "default", "-config")
	assert.Contains(t, fmt.Sprint(warnings(s)), "denies CONFIG GET")
}

func TestANewerLayoutIsRefusedUntouched(t *testing.T) {
	server := redistest.Start(t)
	do, running := operator(t, server.URL), open(t, server.URL)
	require.NoError(t, appendTo(t.Context(), running, 0))
	assert.Equal(t, "1", do("HGET", "agenc:meta", "layout"))
	do("HSET", "agenc:meta", "layout", "2")

	_, err := URL(server.URL).Open(t.Context())
	assert.ErrorContains(t, err, "upgrade the program (LAYOUT found 2")
	assert.ErrorContains(t, appendTo(t.Context(), running, 1), "upgrade the program")
	assert.Equal(t, []any{"layout", "2"}, do("HGETALL", "agenc:meta"))
	assert.EqualValues(t, 1, do("LLEN", "agenc:stream:s"))
}

// These commands are never edited: what layout 1 stored must open in every later release.
func TestLayoutOneOpensWithAll64Bits(t *testing.T) {
	const version = 9_000_000_000_999_999_998
	server := redistest.Start(t)
	do := operator(t, server.URL)
	do("HSET", "agenc:meta", "layout", "1", "issued", int64(version+1))
	do("RPUSH", "agenc:stream:s", "hi")
	do("HSET", "agenc:trimmed", "s", "4")
	do("HSET", "agenc:document:k", "version", int64(version), "value", "{}")
	do("ZADD", "agenc:documents", "0", "k")
	do("HSET", "agenc:lease:x", "owner", "someone", "fence", int64(version+1), "lapses", "1700000000000")
	s := open(t, server.URL)

	records, err := s.Read(t.Context(), "s", store.Span{})
	require.NoError(t, err)
	assert.Equal(t, []store.Record{{Seq: 5, Data: []byte("hi")}}, records)
	doc, err := s.Get(t.Context(), "k")
	require.NoError(t, err)
	assert.Equal(t, store.Document{Key: "k", Value: []byte("{}"), Version: version}, doc)
	batch := store.Batch{Fence: store.Lease{Name: "x", Fence: version + 1}}
	batch.Delete("k", version+1)
	assert.ErrorIs(t, s.Commit(t.Context(), &batch), store.ErrConflict)
	for next := range int64(2) {
		lease, err := s.Acquire(t.Context(), "x", "me", 0)
		require.NoError(t, err)
		assert.Equal(t, version+2+next, lease.Fence)
	}
	assert.ErrorIs(t, s.Commit(t.Context(), &batch), store.ErrFenced)
}

func TestWhatIsDeletedOrExpiredLeavesNoKey(t *testing.T) {
	server := redistest.Start(t)
	do, s := operator(t, server.URL), open(t, server.URL)
	lease, err := s.Acquire(t.Context(), "x", "me", time.Hour)
	require.NoError(t, err)
	var batch store.Batch
	batch.Append("s", 0, nil)
	batch.Trim("s", 2)
	batch.PutFor("expiring", 0, nil, time.Millisecond)
	batch.PutFor("deleted", 0, nil, time.Hour)
	require.NoError(t, s.Commit(t.Context(), &batch))
	time.Sleep(5 * time.Millisecond)

	batch.Reset()
	batch.DeleteStream("s", 1)
	batch.Delete("deleted", store.AnyVersion)
	batch.Release(lease)
	require.NoError(t, s.Commit(t.Context(), &batch))
	assert.Equal(t, []any{"agenc:meta"}, do("KEYS", "*"))
}

func TestAServerThatCannotServeIsRefusedAtOpen(t *testing.T) {
	primary := redistest.Start(t)
	for want, args := range map[string][]string{
		"Cluster is not supported":     {"--cluster-enabled", "yes", "--cluster-port", freePort(t)},
		"point the URL at the primary": {"--replicaof", "127.0.0.1", strings.TrimPrefix(primary.URL, "redis://127.0.0.1:")},
		"lacks a permission":           {"--user", "default", "on", "nopass", "~*", "resetchannels", "+@all"},
	} {
		_, err := URL(redistest.Start(t, args...).URL).Open(t.Context())
		assert.ErrorContains(t, err, want)
	}
}
