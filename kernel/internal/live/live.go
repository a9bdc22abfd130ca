// Package live holds what modules with reloadable settings have in common.
package live

import (
	"context"
	"time"

	"github.com/agenc-go/agenc/core/module"
)

// ReloadTime bounds what a reload writes to the Store.
const ReloadTime = 10 * time.Second

// OnBoot calls f once every module has added its part.
func OnBoot(host module.Host, f func()) error {
	return host.On(module.Booted.Observe(host.Module(), func(context.Context, string) error {
		f()
		return nil
	}))
}
