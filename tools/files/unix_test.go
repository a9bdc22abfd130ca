//go:build unix

package files_test

import (
	"io"
	"io/fs"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"

	"github.com/agenc-go/agenc/tools/files"
)

func (f folder) link(name, target string) { require.NoError(f, os.Symlink(target, f.path(name))) }

func takesTheLinkItself(tool string) bool { return tool == "move" || tool == "delete" }

func TestLinksThatLeadOutAreRefused(t *testing.T) {
	outer := newFolder(t)
	outer.put("work/in", "")
	outer.put("secret", "outside")
	f := folderAt(t, outer.path("work"), files.EnableDelete())
	f.link("relative", "../secret")
	f.link("absolute", outer.path("secret"))
	f.link("up", "..")
	f.link("dangling", "../new")
	f.link("loop", "loop")
	for name := range f.tools {
		for _, path := range []string{"relative", "absolute", "up", "up/secret", "up/new/file", "dangling"} {
			if !takesTheLinkItself(name) || strings.Contains(path, "/") {
				f.refuses(name, at(path), "symbolic link to outside the working folder")
			}
		}
		f.refuses(name, at("loop/x"), "loop of symbolic links")
	}
	assert.Equal(t, "secret\nwork/", outer.ok("list_dir", args{}))
	assert.Equal(t, "outside", outer.get("secret"))
}

func TestLinksInsideAreFollowed(t *testing.T) {
	outer := newFolder(t)
	outer.put("work/sub/target", "old")
	outer.link("alias", "work")
	f := folderAt(t, outer.path("alias"))
	f.link("absolute", f.path("sub/target"))
	f.link("dangling", "sub/new")
	for link, target := range map[string]string{"absolute": "work/sub/target", "dangling": "work/sub/new"} {
		footprint, err := f.inspect("write_file", args{Path: link})
		require.NoError(t, err)
		assert.Equal(t, []string{outer.path(target)}, footprint.Writes)
		f.ok("write_file", args{Path: link, Content: "new"})
		assert.Equal(t, "new", outer.get(target))
		assert.Equal(t, "new", f.ok("read_file", args{Path: f.path(link)}))
	}
	f.put("two\nlines", "")
	assert.Equal(t, "absolute (link)\ndangling (link)\nsub/\n\"two\\nlines\"", f.ok("list_dir", args{}))
}

func TestAPipeIsRefusedWithoutBlocking(t *testing.T) {
	f := newFolder(t)
	require.NoError(t, unix.Mkfifo(f.path("pipe"), 0o600))
	for name := range f.tools {
		if name != "mkdir" && !takesTheLinkItself(name) {
			f.refuses(name, at("pipe"), "device, pipe or socket")
		}
	}
}

func TestAWriteKeepsTheModeAndNeverShowsAPart(t *testing.T) {
	f := newFolder(t)
	for _, mode := range []fs.FileMode{0o600, 0o777} {
		f.put("f", "old")
		require.NoError(t, os.Chmod(f.path("f"), mode))
		reader, err := os.Open(f.path("f"))
		require.NoError(t, err)
		defer reader.Close()

		f.ok("write_file", args{Path: "f", Content: "new"})
		info, err := os.Stat(f.path("f"))
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
		assert.Equal(t, "new", f.get("f"))
		seen, err := io.ReadAll(reader)
		require.NoError(t, err)
		assert.Equal(t, "old", string(seen))
	}
}

func TestAProtectedFileIsNotReplaced(t *testing.T) {
	if os.Geteuid() == 0 { // who may write any file
		require.NoError(t, syscall.Seteuid(65534))
		t.Cleanup(func() { require.NoError(t, syscall.Seteuid(0)) })
	}
	f := newFolder(t)
	f.put("f", "old")
	require.NoError(t, os.Chmod(f.path("f"), 0o444))
	f.refuses("write_file", args{Path: "f"}, "permission denied")
	assert.Equal(t, "old", f.get("f"))
}
