package executor

import (
	"context"
	"errors"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
)

// scope is that in which the executor acts.
func scope() identity.Scope {
	return identity.Scope{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: name, Channel: name}}
}

// permit asks leave for each kind of action. They cost only their count, so none
// is settled, and asking again with the same key counts once.
func (e *service) permit(ctx context.Context, key string, kinds ...action.Type) error {
	for _, kind := range kinds {
		if err := action.Admit(ctx, e.host, action.Action{Scope: scope(), Key: key + "/" + string(kind), Type: kind, Name: name, Class: tool.Reversible}); err != nil {
			return err
		}
	}
	return nil
}

func (s *shift) mayDiscover(ctx context.Context) error {
	gate, err := action.Token.Resolve(s.host)
	if errors.Is(err, module.ErrNotProvided) {
		return nil
	} else if err != nil {
		return err
	}
	decision, err := gate.Check(ctx, action.Action{Scope: scope(), Type: action.TaskDiscovery, Name: name, Class: tool.ReadOnly})
	if err == nil && !decision.Allowed {
		err = &action.Denial{Decision: decision}
	}
	return err
}
