// Package calendar gives an agent calendar_info and calendar_read, for ICS files.
//
//	builder.Tools(calendar.Tools(dir)...)
//
// Given a period, calendar_read lists each repeat of an event in it.
package calendar

import (
	"context"
	"slices"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/internal/source"
)

const (
	defaultEvents = 50
	maxEvents     = 500
)

// Tools returns calendar_info and calendar_read, which read only what is inside dir.
func Tools(dir string, options ...documents.Option) []tool.Tool {
	s := source.New(dir, options)
	return []tool.Tool{
		source.Tool(s, "calendar_info", "Get an ICS file's name, number of events and their span of time.", describe),
		source.Tool(s, "calendar_read", "Read the events of an ICS file, by start. With from or to, each repeat of an event is listed.", read),
	}
}

type info struct {
	Name       string `json:"name,omitempty"`
	Events     int    `json:"events"`
	Repeating  int    `json:"repeating"`
	Todos      int    `json:"todos,omitempty"`
	FirstStart string `json:"firstStart,omitempty"`
	LastStart  string `json:"lastStart,omitempty"`
}

func describe(ctx context.Context, file source.File, _ source.Input) (info, error) {
	c, err := parse(ctx, file)
	out := info{Name: c.name, Events: len(c.events), Todos: c.todos}
	var starts []moment
	for _, e := range c.events {
		if e.Repeats != "" || len(e.extra) > 0 {
			out.Repeating++
		}
		if !e.start.IsZero() {
			starts = append(starts, e.start)
		}
	}
	if len(starts) > 0 {
		out.FirstStart, out.LastStart = slices.MinFunc(starts, moment.compare).String(), slices.MaxFunc(starts, moment.compare).String()
	}
	return out, err
}

type readInput struct {
	source.Input
	From string `json:"from,omitempty" jsonschema:"optional first day (2026-03-31), or an RFC 3339 time"`
	To   string `json:"to,omitempty" jsonschema:"optional last day, or time"`
	source.Window
}

type agenda struct {
	source.Cut
	Events []entry `json:"events"`
}

func read(ctx context.Context, file source.File, in readInput) (agenda, error) {
	within, err := parsePeriod(in.From, in.To)
	if err != nil {
		return agenda{}, err
	}
	c, err := parse(ctx, file)
	if err != nil {
		return agenda{}, err
	}
	page := source.NewPage[entry](file, in.Window, defaultEvents, maxEvents)
	for _, o := range c.earliest(ctx, within, int(min(page.Needs(), maxLines))) {
		if !page.Add(o.entry()) {
			break
		}
	}
	return agenda{page.Cut, page.Entries}, nil
}
