package policy

import (
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/policy/internal/glob"
)

// This file gives each host and path one spelling, so that another cannot get round a rule.

const separator = string(filepath.Separator)

var (
	hostName = regexp.MustCompile(`^[a-z0-9_-]+(\.[a-z0-9_-]+)*$`)
	// Some resolvers take such as 2130706433 or 0x7f.1 for an address.
	endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
)

func hostPattern(host string) string {
	host = strings.TrimSuffix(host, ".")
	if addr, err := netip.ParseAddr(strings.Trim(host, "[]")); err == nil {
		return addr.Unmap().WithZone("").String()
	}
	return strings.ToLower(host)
}

// plainHost returns the one spelling of host, if it has one that can be relied on.
func plainHost(given string) (string, bool) {
	host := hostPattern(given)
	if _, err := netip.ParseAddr(host); err == nil {
		return host, true
	}
	ascii := !strings.ContainsFunc(given, func(r rune) bool { return r > '~' })
	return host, ascii && hostName.MatchString(host) && !endsInNumber.MatchString(host)
}

// rootPattern resolves the links in the part of a root that comes before any star.
func rootPattern(root string) string {
	root = filepath.Clean(root)
	fixed := root
	for !glob.Literal(fixed) {
		fixed = filepath.Dir(fixed)
	}
	resolved, ok := resolve(fixed)
	if !ok {
		return root
	}
	return filepath.Join(resolved, root[len(fixed):])
}

// resolve follows the links in an absolute path whose end need not exist. It fails if one leads nowhere.
func resolve(path string) (string, bool) {
	if !filepath.IsAbs(path) {
		return "", false
	}
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved, true
	}
	parent, name := filepath.Split(strings.TrimRight(path, separator))
	if _, err := os.Lstat(path); err == nil || name == "" || name == ".." {
		return "", false
	}
	parent, ok := resolve(parent)
	return filepath.Join(parent, name), ok
}

func (l List) permitsPath(given string) bool {
	path, ok := resolve(given)
	if !ok {
		return false
	}
	denied := slices.ContainsFunc(l.Deny, func(root string) bool {
		root, path := foldPath(root), foldPath(path)
		// Moving or deleting a folder writes to all that is in it. And a root may have become a link since it was resolved.
		return within(root, path) || strings.HasPrefix(root, asFolder(path)) || within(root, foldPath(filepath.Clean(given)))
	})
	return !denied && (l.Allow == nil || slices.ContainsFunc(l.Allow, func(root string) bool { return within(root, path) }))
}

func within(root, path string) bool { return glob.Match(asFolder(root)+"*", asFolder(path)) }

func asFolder(path string) string { return strings.TrimSuffix(path, separator) + separator }

// foldPath ignores case where file systems usually do.
func foldPath(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}
