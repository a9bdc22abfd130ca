//go:build linux

package releasetest

import (
	"database/sql"
	"errors"
	"flag"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"
	goredis "github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/memory/redis/redistest"
	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/runtime/all"
)

var writeTo = flag.String("write", "", "a new folder in testdata, such as format2, in which to keep what this code stores")

// century is added to each document's expiry as the files are saved, so that none drops out of this test with the years.
const century = 36500 * 24 * time.Hour

// And so is what lapses by a setting.
const storedConfig = `
limits: {approvalTime: 36500d, tools: 500, drainTime: 1ms}
background: {budget: {runtime: 36500d, idle: 36500d}}
heartbeat: {disabled: true}
`

// keeping is a kind of Store, and the file in which a release's data is kept.
type keeping struct {
	file string
	// open returns a world whose Store holds data, and a way to save what it holds later.
	open func(t *testing.T, data []byte) (w *world, save func(to string))
}

var keepings = []keeping{
	{"agenc.db", onSQLite("")},
	{"encrypted.db", onSQLite("store: {encryptionKey: " + strings.Repeat("5a", 32) + "}")},
	{"dump.rdb", onRedis},
}

func onSQLite(section string) func(*testing.T, []byte) (*world, func(string)) {
	return func(t *testing.T, data []byte) (*world, func(string)) {
		w := newWorld(t, storedConfig+section)
		path := filepath.Join(w.home, all.DatabaseFile)
		require.NoError(t, os.WriteFile(path, data, 0o600))
		return w, func(to string) {
			require.NoError(t, sqlite.Backup(t.Context(), path, to))
			saved, err := sql.Open("sqlite3", to)
			require.NoError(t, err)
			_, err = saved.ExecContext(t.Context(), "UPDATE documents SET expires = expires + ?", century.Microseconds())
			require.NoError(t, errors.Join(err, saved.Close()))
		}
	}
}

func onRedis(t *testing.T, data []byte) (*world, func(string)) {
	dump := filepath.Join(t.TempDir(), "dump.rdb")
	if data != nil {
		require.NoError(t, os.WriteFile(dump, data, 0o600))
	}
	url := redistest.Start(t, "--dir", filepath.Dir(dump), "--appendonly", "no").URL
	return newWorld(t, storedConfig+"store: {redis: "+url+"}"), func(to string) {
		options, err := goredis.ParseURL(url)
		require.NoError(t, err)
		server := goredis.NewClient(options)
		defer server.Close()
		const prolong = `
			local expiring = redis.call('ZRANGE', 'agenc:expiring', 0, -1)
			for _, key in ipairs(expiring) do
				redis.call('PEXPIREAT', 'agenc:document:' .. key, string.format('%.0f', redis.call('ZINCRBY', 'agenc:expiring', ARGV[1], key)))
			end
			return #expiring`
		prolonged, err := server.Eval(t.Context(), prolong, nil, century.Milliseconds()).Int()
		require.NoError(t, err)
		require.Positive(t, prolonged)
		require.NoError(t, server.Save(t.Context()).Err())
		saved, err := os.ReadFile(dump)
		require.NoError(t, errors.Join(err, os.WriteFile(to, saved, 0o600)))
	}
}

// The files were saved from under a running daemon, so they are what a crash leaves. They must never be written again.
func TestWhatEachReleaseStoredOpensAndGoesOn(t *testing.T) {
	releases, err := filepath.Glob("testdata/format*")
	require.NoError(t, err)
	require.NotEmpty(t, releases)
	for _, release := range releases {
		for _, k := range keepings {
			t.Run(filepath.Base(release)+"/"+k.file, func(t *testing.T) {
				t.Parallel()
				data, err := os.ReadFile(filepath.Join(release, k.file))
				require.NoError(t, err)
				w, _ := k.open(t, data)
				u := w.use(t)
				for _, one := range keepsakes {
					t.Run(one.name, func(t *testing.T) { one.read(u.in(t)) })
				}
				u.requireHealth(t.Context())
				assert.Empty(t, w.cluster.Count("transfer"), "a payment was made again")
			})
		}
	}
}

func TestWriteWhatThisReleaseStores(t *testing.T) {
	if *writeTo == "" {
		t.Skip("pass -write FOLDER")
	}
	dir := filepath.Join("testdata", *writeTo)
	require.NoError(t, os.Mkdir(dir, 0o750))
	for _, k := range keepings {
		t.Run(k.file, func(t *testing.T) {
			w, save := k.open(t, nil)
			u := w.use(t)
			for _, one := range keepsakes {
				one.write(u)
			}
			save(filepath.Join(dir, k.file))
		})
	}
}
