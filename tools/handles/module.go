package handles

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/proc"
)

// Family is one kind of lasting work. If it has a Validate() error method,
// that is checked with the rest of the agent's configuration.
type Family interface {
	// Open calls [Keep] and returns the family's own tools. If its error wraps
	// [module.ErrUnavailable], the agent runs without them, and health says why.
	Open(ctx context.Context, k *Keeper) ([]tool.Tool, error)
}

// New returns the module that offers the tools of families, and those that serve all handles. An agent takes it once.
func New(families ...Family) module.Module {
	return &handlesModule{settings: settings{slices.Clone(families)}}
}

type settings struct{ families []Family }

func (s settings) Validate() (err error) {
	for _, family := range s.families {
		if checked, ok := family.(interface{ Validate() error }); ok {
			err = errors.Join(err, checked.Validate())
		}
	}
	return err
}

type handlesModule struct {
	settings settings
	missing  atomic.Pointer[[]string]
}

func (m *handlesModule) Manifest() module.Manifest {
	return module.Manifest{
		Name: "handles", Ring: module.Service, Config: m.settings,
		Requires: []module.Key{tool.RegistryToken, store.Token}, Uses: []module.Key{container.Token},
	}
}

func (m *handlesModule) Register(ctx context.Context, host module.Host) error {
	db, err := store.Token.Resolve(host)
	if err != nil {
		return err
	}
	k := &Keeper{host: host, db: db, space: store.SpaceOf(host), machine: proc.Machine(db), kinds: map[string]kind{}}
	var tools []tool.Tool
	var missing []string
	for _, family := range m.settings.families {
		switch own, err := family.Open(ctx, k); {
		case errors.Is(err, module.ErrUnavailable):
			missing = append(missing, err.Error())
		case err != nil:
			return err
		default:
			tools = append(tools, own...)
		}
	}
	m.missing.Store(&missing)
	if len(k.kinds) == 0 {
		return nil
	}
	if err := k.recall(ctx); err != nil {
		return err
	}
	// Not before every module's observers are there to hear of an end.
	booted := make(chan struct{}, 1)
	host.Go("watch", func(ctx context.Context) error { return k.watch(ctx, booted) })
	err = host.On(run.Forgetting.Gate("handles", k.forget), module.Booted.Observe("handles", func(context.Context, string) error {
		booted <- struct{}{}
		return nil
	}))
	if err != nil {
		return err
	}
	return tool.Offer(host, append(tools, k.tools()...)...)
}

// Check says why a family is not offered.
func (m *handlesModule) Check(context.Context) ([]string, error) {
	if missing := m.missing.Load(); missing != nil {
		return *missing, nil
	}
	return nil, nil
}
