package engine

import (
	"slices"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/tool"
)

// toolset is the tools of one run: those that it may call, and those of them that the model is shown.
type toolset struct {
	allowed []*model.ToolDef
	offered []*model.ToolDef
	routed  bool // there are too many to offer all
	weight  int  // of offered

	// What it was worked out from.
	known      bool
	catalogue  []*model.ToolDef
	specialist string
	epoch      int64
	chosen     int
}

func (d *driver) specialist() Specialist {
	if i := slices.IndexFunc(d.cfg.Specialists, func(s Specialist) bool { return s.Name == d.conversation.Specialist }); i >= 0 {
		return d.cfg.Specialists[i]
	}
	return Specialist{}
}

// lookup returns a tool if this run may call it, whether or not it is on offer.
func (d *driver) lookup(name string) *tool.Entry {
	entry, ok := d.tools.Lookup(name)
	if !ok {
		if own := d.own[name]; own != nil && own.available(d) {
			return &own.entry
		}
		return nil
	}
	if !d.permits(d.origin.Options.Tools, &entry.Spec) {
		return nil
	}
	if d.origin.Pipeline == nil && (entry.Spec.Hidden || !d.inRole(name)) {
		return nil
	}
	return entry.In(d.scope.Workdir)
}

// permitted names the registry's tools that this run may call.
func (d *driver) permitted() []string {
	names := make([]string, 0, len(d.toolset.allowed))
	for _, def := range d.toolset.allowed {
		if d.own[def.Name] == nil {
			names = append(names, def.Name)
		}
	}
	return names
}

// permits applies a run's list of tools, and the agent's environment.
func (e *engine) permits(only []string, spec *tool.Spec) bool {
	otherSide := e.cfg.Environment == "host" && spec.Family == "desktop" || e.cfg.Environment == "desktop" && spec.Local && spec.Family != "desktop"
	return !otherSide && (only == nil || slices.Contains(only, spec.Name))
}

// inRole reports whether a tool belongs to whoever has the conversation.
func (d *driver) inRole(name string) bool {
	if s := d.specialist(); s.Name != "" {
		return slices.Contains(s.Tools, name) || slices.Contains(s.Shared, name)
	}
	return !slices.ContainsFunc(d.cfg.Specialists, func(s Specialist) bool { return slices.Contains(s.Tools, name) })
}

func (d *driver) updateToolset() {
	t, catalogue := &d.toolset, d.tools.Definitions()
	sameCatalogue := len(catalogue) == len(t.catalogue) && (len(catalogue) == 0 || &catalogue[0] == &t.catalogue[0])
	if t.known && sameCatalogue && t.specialist == d.conversation.Specialist && t.epoch == d.epoch && t.chosen == len(d.offered) {
		return
	}
	*t = toolset{known: true, catalogue: catalogue, specialist: d.conversation.Specialist, epoch: d.epoch, chosen: len(d.offered), allowed: catalogue}
	if barred := func(def *model.ToolDef) bool { return d.lookup(def.Name) == nil }; slices.ContainsFunc(catalogue, barred) {
		t.allowed = slices.DeleteFunc(slices.Clone(catalogue), barred)
	}
	t.routed = len(t.allowed) > d.cfg.Limits.Tools
	for _, own := range d.ownInOrder {
		if !own.entry.Spec.Hidden && d.lookup(own.def.Name) == &own.entry {
			t.allowed = append(slices.Clip(t.allowed), own.def)
		}
	}
	if t.offered = t.allowed; t.routed {
		t.offered = nil
		for _, name := range d.offered { // in the order in which they were added, so that the list only grows
			if i := slices.IndexFunc(t.allowed, func(def *model.ToolDef) bool { return def.Name == name }); i >= 0 {
				t.offered = append(t.offered, t.allowed[i])
			}
		}
	}
	for _, def := range t.offered {
		t.weight += weighTool(def)
	}
}
