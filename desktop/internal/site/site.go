// Package site is what desktops and the command sandbox both need to know of where they run.
package site

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// Group names the containers of host's module in this installation. No other is ever touched.
func Group(ctx context.Context, host module.Host, db store.Store) (string, error) {
	var id string
	err := stored.Change(ctx, db, store.SpaceOf(host).Key("installation"), func(kept *string) {
		*kept = cmp.Or(*kept, NewID())
		id = *kept
	})
	return host.Module() + "-" + id, err
}

// Conversation returns the session whose container a call uses. A sub-agent's is that of the conversation at the top.
func Conversation(scope identity.Scope) string {
	scope.Session = cmp.Or(scope.Root, scope.Session)
	return scope.Lasting().Session
}

// NewID returns a random part for a container's name.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// Engine returns a way to the agent's containers. It keeps the engine that it has found,
// for a clean-up that comes after that module has stopped.
func Engine(host module.Host) func() (container.Engine, error) {
	var found atomic.Pointer[container.Engine]
	return func() (container.Engine, error) {
		engine, err := container.Token.Resolve(host)
		if err == nil {
			found.Store(&engine)
		}
		if kept := found.Load(); kept != nil {
			return *kept, nil
		}
		return nil, fmt.Errorf("%w: add the docker module: %w", container.ErrNoEngine, err)
	}
}

// Folder returns the absolute path of a workspace, which must exist unless it is empty.
func Folder(path string) (string, error) {
	if path == "" {
		return "", nil
	}
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return "", fmt.Errorf("the workspace %s is no folder", path)
	}
	return filepath.Abs(path)
}
