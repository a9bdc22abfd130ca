package eval

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/eval/internal/journal"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Selection says what to export: a Session, one Run of it, or a Task.
type Selection struct {
	// Session's tenant is by default the default one. With a Run, its name may be left out.
	Session run.Session
	Run     string
	Task    string // its address
	// After and Limit choose a page, by the numbers of events. A Limit of 0 is all.
	After int64
	Limit int
}

// Export returns a trace, without the secrets that the agent knows.
func (e *Evaluator) Export(ctx context.Context, sel Selection) (*trajectory.Trace, error) {
	s, err := e.live.Get(name)
	if err != nil {
		return nil, err
	}
	sel.Session.Tenant = cmp.Or(sel.Session.Tenant, identity.DefaultTenant)
	x := export{Selection: sel, service: s}
	x.trace.Header = trajectory.Header{ID: cmp.Or(sel.Task, sel.Run, sel.Session.Name), Agent: s.host.Agent()}
	if sel.Task == "" {
		err = x.addSession(ctx)
	} else {
		x.notes, err = stored.List[trajectory.Event](ctx, s.db, s.notesOf(identity.Scope{}, sel.Task))
	}
	if x.addNotes(1 << 62); err == nil && x.seq == 0 {
		err = fmt.Errorf("%w: nothing is on record of %.80q", run.ErrNotFound, x.trace.ID)
	}
	if err != nil {
		return nil, err
	}
	return &x.trace, nil
}

type export struct {
	Selection
	service *service
	trace   trajectory.Trace
	notes   []stored.Doc[trajectory.Event] // that have yet to be merged in
	seq     int64
}

func (x *export) addSession(ctx context.Context) error {
	s := x.service
	engine, err := run.Token.Resolve(s.host)
	if err != nil {
		return err
	}
	if x.Session.Name == "" {
		info, err := engine.Run(ctx, x.Session.Tenant, x.Run)
		if err != nil {
			return err
		}
		x.Session.Name = info.Session
	}
	if info, unnamed := engine.Session(ctx, x.Session); unnamed == nil {
		x.trace.Owner = info.Owner
	}
	if x.notes, err = stored.List[trajectory.Event](ctx, s.db, s.notesOf(identity.Scope{Tenant: x.Session.Tenant, Session: x.Session.Name}, "")); err != nil {
		return err
	}
	for event, err := range journal.Events(ctx, engine, x.Session) {
		if err != nil || x.trace.More {
			return err
		}
		if x.addNotes(event.TimeMS - 1); event.Type == trajectory.Ended {
			x.addNotes(event.TimeMS)
		}
		x.add(event)
	}
	return nil
}

func (x *export) addNotes(untilMS int64) {
	for ; len(x.notes) > 0 && x.notes[0].Value.TimeMS <= untilMS; x.notes = x.notes[1:] {
		x.add(x.notes[0].Value)
	}
}

func (x *export) add(e trajectory.Event) {
	if x.Run != "" && e.Run != x.Run {
		return
	}
	if x.seq++; x.seq == 1 {
		x.trace.Created = time.UnixMilli(e.TimeMS).UTC()
	}
	// The journal's texts lack the secrets that were known then, but its files do not.
	e.Payload.Redact(x.service.host.Secrets().Redact)
	e.Seq = x.seq
	if x.trace.More = x.Limit > 0 && len(x.trace.Events) >= x.Limit; !x.trace.More && e.Seq > x.After {
		x.trace.Events = append(x.trace.Events, e)
	}
}
