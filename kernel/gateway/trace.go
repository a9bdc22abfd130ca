package gateway

import (
	"cmp"
	"context"
	"slices"

	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
)

const previewLength = 20_000

func (s *server) trace(ctx context.Context, by Login, in runRef) (api.Trace, error) {
	info, err := s.runFor(ctx, by, in.Run, toSee)
	if err != nil {
		return api.Trace{}, err
	}
	t := tracing{Trace: api.Trace{Run: info}, open: map[string]int{}, redact: s.host.Secrets().Redact}
	for event, err := range s.engine.Log(ctx, run.Session{Tenant: by.Tenant, Name: info.Session}, info.First-1) {
		if err != nil {
			return api.Trace{}, err
		}
		if event.Run != info.ID || isPrivate(&event, by) {
			continue
		}
		if t.add(&event); event.Kind == run.Ended {
			t.Complete = !slices.ContainsFunc(t.Spans, func(span api.Span) bool { return span.Open })
			break
		}
	}
	for key, i := range t.open {
		if t.Spans[i].Kind == api.ToolSpan {
			if t.Spans[i].Runs, err = s.delegated(ctx, by.Tenant, key); err != nil {
				return api.Trace{}, err
			}
		}
	}
	return t.Trace, nil
}

// delegated lists the runs that the call with this key started.
func (s *server) delegated(ctx context.Context, tenant, key string) (ids []string, _ error) {
	for event, err := range s.engine.Log(ctx, run.DelegatedSession(tenant, key), 0) {
		if err != nil {
			return nil, err
		}
		if event.Kind == run.Accepted {
			ids = append(ids, event.Run)
		}
	}
	return ids, nil
}

// tracing turns a run's events into spans.
type tracing struct {
	api.Trace
	open   map[string]int // the latest span of each call's key and approval's id
	redact func(string) string
}

func (t *tracing) add(e *run.Event) {
	span := api.Span{Event: e.ID, Start: e.Time, Phase: e.Phase, Usage: e.Usage, Cost: e.Cost}
	if e.Message != nil {
		span.Output = t.preview(e.Message.Text)
	}
	switch e.Kind {
	case run.Accepted:
		span.Kind, span.Name, span.Input, span.Output = api.MessageSpan, t.Run.Caller, span.Output, ""
	case run.Noted:
		span.Kind, span.Name = api.NoteSpan, e.Message.Source
	case run.Compacted, run.HandedOff:
		span.Kind, span.Name, span.Output = api.NoteSpan, string(e.Kind), t.preview(e.Text)
	case run.Replied, run.Consulted:
		span.Kind, span.Name, span.Start, span.Duration = api.ModelSpan, e.By.String(), e.Time.Add(-e.Duration), e.Duration
	case run.ToolStarted:
		t.interrupt(e.Call.Key, e)
		span.Kind, span.Name, span.Input, span.Open = api.ToolSpan, e.Call.Tool, t.preview(indented(e.Call.Arguments)), true
		t.open[e.Call.Key] = len(t.Spans)
	case run.ToolFinished:
		t.finish(e)
		return
	case run.ApprovalRequested:
		a := e.Approvals[0]
		span.Kind, span.Name, span.Input, span.Open = api.ApprovalSpan, a.Tool, t.preview(a.Reason), true
		t.open[a.ID] = len(t.Spans)
	case run.Decided:
		asked, d := &t.Spans[t.open[e.Approvals[0].ID]], e.Decision
		asked.Open, asked.Duration = false, e.Time.Sub(asked.Start)
		asked.Failed = d.Verdict == run.Denied || d.Verdict == run.Expired || d.Verdict == run.Withdrawn
		if asked.Output = string(d.Verdict); d.By.ID != "" {
			asked.Output += " by " + d.By.ID
		}
		return
	case run.Ended:
		if e.Stop == run.Completed {
			return
		}
		span.Kind, span.Name, span.Output, span.Failed = api.NoteSpan, string(e.Stop), t.preview(e.Text), true
	default:
		return
	}
	t.Spans = append(t.Spans, span)
}

// interrupt closes an earlier attempt at a call that is being made again.
func (t *tracing) interrupt(key string, e *run.Event) {
	if i, begun := t.open[key]; begun {
		t.Spans[i].Open, t.Spans[i].Duration, t.Spans[i].Output = false, e.Time.Sub(t.Spans[i].Start), "It was put down, and begun again."
	}
}

func (t *tracing) finish(e *run.Event) {
	i, begun := t.open[e.Call.Key]
	if !begun { // it was refused
		i = len(t.Spans)
		t.Spans = append(t.Spans, api.Span{Event: e.ID, Kind: api.ToolSpan, Name: e.Call.Tool, Start: e.Time, Input: t.preview(indented(e.Call.Arguments))})
	}
	span := &t.Spans[i]
	span.Open, span.Duration, span.Failed = false, cmp.Or(e.Call.Duration, e.Time.Sub(span.Start)), e.Call.IsError
	span.Output, span.Usage, span.Cost = t.preview(e.Call.Result), e.Usage, e.Cost
}

// preview redacts first, since half a secret would no longer be found.
func (t *tracing) preview(text string) string {
	text = t.redact(text)
	characters := 0
	for i := range text {
		if characters++; characters > previewLength {
			return text[:i] + "…"
		}
	}
	return text
}
