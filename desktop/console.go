package desktop

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/command"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
)

const usage = "start [-memory MIB] [-cpus N] [-screen WxH] | stop [ID] | status | vnc [ID] | list | attach ID"

func (d Desktop) String() string {
	line := fmt.Sprintf("%s: %s, %s, %d MiB, %v CPUs", d.ID, d.State, d.screen(), d.MemoryMiB, d.CPUs)
	if d.Reason != "" {
		line += " (" + d.Reason + ")"
	}
	return line
}

func (d *Desktops) command() command.Command {
	return command.Command{Name: name, Usage: usage, Summary: "Manage your desktops", Run: func(ctx context.Context, call command.Call) (string, error) {
		verb, id, _ := strings.Cut(cmp.Or(call.Args, "status"), " ")
		switch id = strings.TrimSpace(id); strings.ToLower(verb) {
		case "start":
			size, err := parseSize(strings.Fields(id))
			if err != nil {
				return "", err
			}
			opened, err := d.Open(ctx, call.Scope, size)
			return opened.String(), err
		case "stop":
			if _, _, err := d.own(ctx, call.Scope, id); err != nil {
				return "", err
			}
			return "It is stopped.", d.Close(ctx, call.Scope, id)
		case "attach":
			return "This conversation now uses that desktop.", d.Attach(ctx, call.Scope, id)
		case "vnc":
			if call.Group {
				return "", errors.New("the link would let everyone here take over: ask in a private chat, with the desktop's id")
			}
			return d.View(ctx, call.Scope, id)
		case "status", "list":
			list, err := d.List(ctx, call.Scope)
			var text strings.Builder
			for _, each := range list {
				if strings.EqualFold(verb, "list") || each.serves(call.Scope) && text.Len() == 0 {
					fmt.Fprintf(&text, "    %v\n", each)
				}
			}
			return cmp.Or(text.String(), "There is no desktop. The agent's first use makes one, as does /desktop start."), err
		}
		return "", errors.New("use /desktop " + usage)
	}}
}

func parseSize(args []string) (size Size, _ error) {
	flags := flag.NewFlagSet("start", flag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.IntVar(&size.MemoryMiB, "memory", 0, "")
	flags.Float64Var(&size.CPUs, "cpus", 0, "")
	flags.Func("screen", "", func(text string) error {
		_, err := fmt.Sscanf(text, "%dx%d", &size.Width, &size.Height)
		return err
	})
	if err := flags.Parse(args); err != nil || flags.NArg() > 0 {
		return size, errors.Join(err, errors.New("use /desktop "+usage))
	}
	return size, nil
}

func scopeOf(by gateway.Login, session string) identity.Scope {
	return identity.Scope{Tenant: by.Tenant, Caller: by.Caller, Session: session}
}

type (
	request struct {
		ID      string `json:"id"`
		Session string `json:"session"`
		Size
	}
	link struct {
		URL string `json:"url"`
	}
)

// conversation places a request in a session that is the login's own.
func (d *Desktops) conversation(ctx context.Context, by gateway.Login, session string) (identity.Scope, error) {
	m, err := d.live.Get(name)
	if err != nil {
		return identity.Scope{}, err
	}
	engine, err := run.Token.Resolve(m.host)
	if err != nil {
		return identity.Scope{}, err
	}
	info, err := engine.Session(ctx, run.Session{Tenant: by.Tenant, Name: session})
	if errors.Is(err, run.ErrNotFound) || err == nil && !by.Owns(info.Owner) {
		err = fmt.Errorf("%w: you have no session %.80q", run.ErrNotFound, session)
	}
	return scopeOf(by, session), err
}

func (d *Desktops) frames() []gateway.FrameHandler {
	list := func(ctx context.Context, by gateway.Login, _ request) ([]Desktop, error) {
		return d.List(ctx, scopeOf(by, ""))
	}
	return []gateway.FrameHandler{
		gateway.Answer("desktop.list", "", list),
		gateway.Answer("desktop.start", "", func(ctx context.Context, by gateway.Login, in request) (Desktop, error) {
			scope, err := d.conversation(ctx, by, in.Session)
			if err != nil {
				return Desktop{}, err
			}
			opened, err := d.Open(ctx, scope, in.Size)
			if errors.Is(err, ErrExhausted) { // which the client may be told
				err = run.Invalidf("%w", err)
			}
			return opened, err
		}),
		gateway.Answer("desktop.stop", "", func(ctx context.Context, by gateway.Login, in request) ([]Desktop, error) {
			if err := d.Close(ctx, scopeOf(by, in.Session), in.ID); err != nil {
				return nil, err
			}
			return list(ctx, by, in)
		}),
		gateway.Answer("desktop.attach", "", func(ctx context.Context, by gateway.Login, in request) ([]Desktop, error) {
			scope, err := d.conversation(ctx, by, in.Session)
			if err == nil {
				err = d.Attach(ctx, scope, in.ID)
			}
			if err != nil {
				return nil, err
			}
			return list(ctx, by, in)
		}),
		gateway.Answer("desktop.view", "", func(ctx context.Context, by gateway.Login, in request) (link, error) {
			url, err := d.View(ctx, scopeOf(by, in.Session), in.ID)
			return link{url}, err
		}),
	}
}

func (d *Desktops) panel() gateway.Panel {
	return gateway.Panel{
		Name: "desktops", Title: "Desktops",
		View: func(ctx context.Context, by gateway.Login) (gateway.View, error) {
			list, err := d.List(ctx, scopeOf(by, ""))
			table := gateway.Section{Columns: []string{"Desktop", "State", "Conversations", "Screen", "Last used"}}
			for _, each := range list {
				row := gateway.Row{Cells: []string{
					each.ID, strings.TrimSuffix(string(each.State)+": "+each.Reason, ": "), strings.Join(each.Sessions, ", "), each.screen(), each.Used.Format(time.DateTime),
				}}
				if each.State != Stopped && each.State != Failed {
					row.Actions = []gateway.Action{
						{Name: "view", Target: each.ID, Label: "Link to watch"},
						{Name: "stop", Target: each.ID, Label: "Stop", Confirm: "Stop this desktop, and delete its files?"},
					}
				}
				table.Rows = append(table.Rows, row)
			}
			if len(list) == 0 {
				table = gateway.Section{Text: "You have no desktop. A conversation gets one when the agent first uses it."}
			}
			return gateway.View{Sections: []gateway.Section{table}}, err
		},
		Act: func(ctx context.Context, by gateway.Login, a gateway.Action) (string, error) {
			switch a.Name {
			case "view":
				return d.View(ctx, scopeOf(by, ""), a.Target)
			case "stop":
				return "It is stopped.", d.Close(ctx, scopeOf(by, ""), a.Target)
			}
			return "", run.Invalidf("the panel has no action %.80q", a.Name)
		},
	}
}
