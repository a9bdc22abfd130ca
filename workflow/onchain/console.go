package onchain

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

const mostShown = 20

func headline(p chain.Progress) string {
	parts := []string{fmt.Sprintf("%s, with %d of %d tasks completed after %v", strings.ReplaceAll(string(p.State), "_", " "), p.Counts[chain.Done], len(p.Nodes), p.Elapsed.Round(time.Second))}
	for _, f := range p.Funds {
		spell, unit := func(units uint64) string { return chain.FormatAmount(units, chain.SOLDecimals) }, "SOL"
		if f.Mint != "" {
			spell, unit = func(units uint64) string { return fmt.Sprint(units) }, "units of "+string(f.Mint)
		}
		parts = append(parts, fmt.Sprintf("%s in escrow, %s paid and %s refunded, in %s", spell(f.Escrowed), spell(f.Paid), spell(f.Refunded), unit))
	}
	return strings.Join(parts, "; ") + "."
}

// visible returns the newest graphs that a caller may see.
func (g *Graphs) visible(ctx context.Context, by identity.Scope) (shown []record, _ error) {
	s, err := g.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	all, err := s.list(ctx, by.Tenant)
	for _, doc := range all {
		if len(shown) < mostShown && mayUse(by.Caller, identity.RoleRead, doc.Value.progress()) {
			shown = append(shown, doc.Value)
		}
	}
	return shown, err
}

func (g *Graphs) command() command.Command {
	return command.Command{
		Name: "graphs", Usage: "[cancel ID | rollback ROLLOUT]", Summary: "List your graphs of paid tasks",
		Run: func(ctx context.Context, call command.Call) (string, error) {
			switch verb, target, _ := strings.Cut(call.Args, " "); verb {
			case "cancel":
				return g.cancelFor(ctx, call.Scope, strings.TrimSpace(target))
			case "rollback":
				if !call.Caller.Holds(identity.RoleExecute) {
					return "", fmt.Errorf("%w: rolling back takes the role %s", gateway.ErrForbidden, identity.RoleExecute)
				}
				return "It is rolled back.", g.RollBack(ctx, call.Tenant, strings.TrimSpace(target), "by "+call.Caller.ID)
			case "":
				return g.sayGraphs(ctx, call.Scope)
			}
			return "", run.Invalidf("give /graphs alone, or with cancel ID or rollback ROLLOUT")
		},
	}
}

func (g *Graphs) sayGraphs(ctx context.Context, by identity.Scope) (string, error) {
	shown, err := g.visible(ctx, by)
	if len(shown) == 0 {
		return "There are no graphs.", err
	}
	var text strings.Builder
	for _, r := range shown {
		fmt.Fprintf(&text, "    %q: %s\n", r.Graph.ID, headline(r.progress())) // as code, so that an ID stays text
	}
	return text.String(), err
}

func (g *Graphs) panel() gateway.Panel {
	scope := func(l gateway.Login) identity.Scope { return identity.Scope{Tenant: l.Tenant, Caller: l.Caller} }
	return gateway.Panel{
		Name: moduleName, Title: "Task graphs",
		View: func(ctx context.Context, by gateway.Login) (view gateway.View, _ error) {
			shown, err := g.visible(ctx, scope(by))
			for _, r := range shown {
				view.Sections = append(view.Sections, r.section())
			}
			if len(shown) == 0 {
				view.Sections = []gateway.Section{{Text: "No graph of tasks has been submitted."}}
			}
			return view, err
		},
		Act: func(ctx context.Context, by gateway.Login, a gateway.Action) (string, error) {
			if a.Name != "cancel" {
				return "", run.Invalidf("the panel has no action %q", a.Name)
			}
			return g.cancelFor(ctx, scope(by), a.Target)
		},
	}
}

func (r *record) section() gateway.Section {
	s, parents := gateway.Section{Title: r.Graph.ID, Text: "It is " + headline(r.progress())}, dag.Parents(r.Graph)
	for _, n := range r.Nodes {
		drawn := gateway.Node{ID: n.Name, Label: n.Name, State: string(n.State)}
		for _, l := range parents[n.Name] {
			drawn.After = append(drawn.After, l.From)
		}
		if s.Graph = append(s.Graph, drawn); n.Detail != "" {
			s.Facts = append(s.Facts, gateway.Fact{Name: n.Name, Value: n.Detail})
		}
	}
	if !r.State.Ended() {
		s.Actions = []gateway.Action{{Name: "cancel", Target: r.Graph.ID, Label: "Cancel", Confirm: "Cancel this graph?"}}
	}
	return s
}
