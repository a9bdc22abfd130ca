//go:build linux

package releasetest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/autonomous/background"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/kernel/gateway/api"
	"github.com/agenc-go/agenc/runtime/channeltest"
	"github.com/agenc-go/agenc/runtime/internal/standin/speech"
)

// customer is one kind of load. Its errand returns the orders that it has had charged.
type customer struct {
	kind string
	rest time.Duration // between two errands
	do   func(context.Context, visit) (orders []string, _ error)
}

type visit struct {
	name, session string
	number        int // among the customer's own
}

func (s *soak) customers() []customer {
	const often, seldom = 300 * time.Millisecond, 3 * time.Second
	list := []customer{
		{"shop", often, s.shop}, {"workflow", often, s.ship}, {"delegation", time.Second, s.delegate}, {"files", time.Second, s.write},
		{"payment", time.Second, s.pay}, {"trade", seldom, s.trade}, {"background", seldom, s.workUnattended},
		{"task", seldom, s.earn}, {"bridge", time.Second, s.bridge},
	}
	for _, platform := range s.platforms {
		list = append(list, customer{platform.Traits().Name, seldom, func(ctx context.Context, v visit) ([]string, error) { return s.chat(ctx, platform, v) }})
	}
	return list
}

// ask sends an errand to one daemon or the other until it is stored, and follows it to an end at which every call has succeeded.
func (s *soak) ask(ctx context.Context, v visit, calls ...model.ToolCall) error {
	message := api.Message{Text: s.script.teach(v.name, errand{calls: calls}), RequestID: v.name}
	var receipt api.Receipt
	var res *run.Result
	var stopped error
	err := until(ctx, func() (_ bool, err error) {
		if receipt.Run == "" {
			to := []*daemon{s.victim.Load(), s.victim.Load(), s.survivor}[v.number%3]
			if receipt, err = to.Send(ctx, v.session, message); err != nil {
				return false, err
			}
		}
		for _, err := range s.survivor.Events(ctx, receipt.Run, 0) {
			if err != nil {
				break // Wait says why
			}
		}
		res, stopped = s.survivor.Wait(ctx, receipt.Run)
		if _, ended := errors.AsType[*run.StoppedError](stopped); ended {
			return true, nil
		}
		return true, stopped
	})
	if err = cmp.Or(err, stopped); err != nil {
		return err
	}
	if len(res.Calls) != len(calls) || slices.ContainsFunc(res.Calls, func(c run.ToolCall) bool { return c.IsError }) {
		return fmt.Errorf("it ended after %d calls of %d, with %s", len(res.Calls), len(calls), res.Text)
	}
	return nil
}

func on(tool, order string) model.ToolCall { return call(tool, `{"order":%q}`, order) }

func (s *soak) shop(ctx context.Context, v visit) ([]string, error) {
	return []string{v.name, v.name + "-back"}, s.ask(ctx, v, on("mcp_stock_look_up", v.name), on("charge", v.name), on("refund", v.name+"-back"))
}

func (s *soak) ship(ctx context.Context, v visit) ([]string, error) {
	return []string{v.name, v.name + "-pack"}, s.ask(ctx, v, on("workflow_ship", v.name))
}

func (s *soak) delegate(ctx context.Context, v visit) ([]string, error) {
	task := s.script.teach(v.name+"-child", errand{[]model.ToolCall{on("refund", v.name)}, `{"status":"done","result":"refunded"}`})
	return []string{v.name}, s.ask(ctx, v, call("execute_with_agent", `{"task":%q,"tools":["refund"]}`, task))
}

func (s *soak) write(ctx context.Context, v visit) ([]string, error) {
	line, file := v.name+";", fmt.Sprint(v.number/8, ".txt")
	err := s.ask(ctx, v, call("append_file", `{"path":%q,"content":%q}`, file, line), call("bash", `{"command":"wc -c %s"}`, file))
	if text, _ := os.ReadFile(filepath.Join(s.home, "work", file)); strings.Count(string(text), line) != 1 {
		err = errors.Join(err, fmt.Errorf("the file holds %q", text))
	}
	return nil, err
}

func (s *soak) pay(ctx context.Context, v visit) ([]string, error) {
	err := s.ask(ctx, v, call("wallet_transfer", `{"to":%q,"amount":"0.01"}`, keyOf(v.name)))
	if paid := s.cluster.Balance(keyOf(v.name).PublicKey()); paid != chain.SOL/100 {
		err = errors.Join(err, fmt.Errorf("%d lamports were paid", paid))
	}
	return nil, err
}

const teamTemplate = `{"payout":"fixed","roles":[{"id":"writer","share":10000}],"checkpoints":[{"id":"draft","label":"Draft the atlas","role":"writer"}]}`

func (s *soak) trade(ctx context.Context, v visit) ([]string, error) {
	return nil, s.ask(ctx, v,
		call("team_create", `{"id":%q,"template":%s}`, v.name, teamTemplate), call("team_cancel", `{"id":%q}`, v.name),
		call("marketplace_open_book", `{"id":%q}`, v.name), call("marketplace_cancel", `{"id":%q}`, v.name), call("social_search_agents", `{}`))
}

func (s *soak) workUnattended(ctx context.Context, v visit) ([]string, error) {
	objective := s.script.teach(v.name, errand{[]model.ToolCall{on("charge", v.name)}, "STATUS: done"})
	request := background.Request{RequestID: v.name, Contract: background.Contract{Objective: objective, Checks: []background.Check{{Tool: "charge"}}}}
	var started background.Run
	return []string{v.name}, until(ctx, func() (bool, error) {
		err := s.survivor.frame(ctx, "background.start", request, &started) // a repeat returns the run as it stands
		return started.State == background.Completed, err
	})
}

func (s *soak) earn(ctx context.Context, v visit) ([]string, error) {
	_, err := s.postTask(ctx, v.name, s.script.teach(v.name, errand{answer: "Lima."}))
	return nil, err
}

func (s *soak) bridge(ctx context.Context, v visit) ([]string, error) {
	message := s.script.teach(v.name, errand{calls: []model.ToolCall{call("list_dir", `{"path":"skills"}`)}})
	body := fmt.Sprintf(`{"threadId":%q,"runId":%q,"messages":[{"id":"1","role":"user","content":%q}]}`, v.name, v.name, message)
	status, events, err := s.survivor.post(ctx, "/ag-ui", strings.NewReader(body))
	if err == nil && !strings.Contains(events, "RUN_FINISHED") {
		err = fmt.Errorf("status %d: %s", status, events)
	}
	return nil, err
}

// chat says an errand on a platform, and on Telegram now and then a voice note before it.
func (s *soak) chat(ctx context.Context, platform channeltest.Platform, v visit) ([]string, error) {
	direct := channeltest.Direct(channeltest.Member)
	if platform.Traits().Name == "telegram" && v.number%5 == 0 {
		platform.Say(channeltest.Message{ID: 2*v.number + 1, Chat: direct, File: voiceNote()})
	}
	message, before := s.script.teach(v.name, errand{calls: []model.ToolCall{on("charge", v.name)}}), len(platform.Posts())
	killing := s.killing.Load()
	platform.Say(channeltest.Message{ID: 2*v.number + 2, Chat: direct, Text: message})
	if err := until(ctx, func() (bool, error) { return s.bank.charged(v.name) > 0, nil }); err != nil {
		return nil, err
	}
	answers := func(p channeltest.Post) bool { return errandName.FindString(p.Text) == message }
	charged := time.Now()
	err := until(ctx, func() (bool, error) {
		if slices.ContainsFunc(platform.Posts()[before:], answers) {
			return true, nil
		}
		// A send that a kill leaves unclear is repeated only where the platform drops duplicates.
		excused := slices.Contains([]string{"telegram", "slack"}, platform.Traits().Name) && s.killing.Load() != killing&^1
		if excused = excused && time.Since(charged) > 30*time.Second; excused {
			s.unsent.Add(1)
		}
		return excused, nil
	})
	return []string{v.name}, err
}

func voiceNote() *model.File {
	return &model.File{Name: "note.ogg", MediaType: "audio/ogg", Data: speech.Note()}
}
