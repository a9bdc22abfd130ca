package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/evidence"
	"github.com/agenc-go/agenc/eval/tape"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/eval/trajectory"
	agenc "github.com/agenc-go/agenc/runtime"
)

// withEvaluator works on the Store, beside a daemon or without one.
func withEvaluator(ctx context.Context, f func(*eval.Evaluator) error) error {
	doc, err := loadConfig()
	if err != nil {
		return err
	}
	doc.Value.Eval = cmp.Or(doc.Value.Eval, &eval.Config{})
	a, err := assembleIdle(doc)
	if err != nil {
		return err
	}
	return withStore(ctx, func(db store.Store) error {
		return withAgent(ctx, a.AgentBuilder, db, func(*agenc.Agent) error { return f(a.Evaluator) })
	})
}

func bindSelection(cmd *cobra.Command, sel *eval.Selection) {
	flags := cmd.Flags()
	flags.StringVar(&sel.Session.Tenant, "tenant", "", "the `TENANT` of the session or run")
	flags.StringVar(&sel.Run, "run", "", "only the run with this `ID`")
	flags.StringVar(&sel.Task, "task", "", "the task at this `ADDRESS`, in place of a session")
}

func exportTrace(ctx context.Context, sel eval.Selection) (t *trajectory.Trace, _ error) {
	if (sel.Session.Name+sel.Run == "") == (sel.Task == "") {
		return nil, usagef("name either a session or a --run, or a --task")
	}
	err := withEvaluator(ctx, func(e *eval.Evaluator) (err error) {
		t, err = e.Export(ctx, sel)
		return err
	})
	return t, err
}

func exportCommand(term *terminal) *cobra.Command {
	var sel eval.Selection
	var out string
	cmd := &cobra.Command{
		Use: "export [SESSION]", Short: "Write a session, run or task as a trace, without secrets", Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			sel.Session.Name = strings.Join(args, "")
			t, err := exportTrace(cmd.Context(), sel)
			if err != nil {
				return err
			}
			if t.More {
				term.notef("There is more: go on with --after %d.", t.Events[len(t.Events)-1].Seq)
			}
			return writeOut(term, out, func(w io.Writer) error { _, err := t.WriteTo(w); return err })
		},
	}
	bindSelection(cmd, &sel)
	bindOut(cmd, &out)
	cmd.Flags().Int64Var(&sel.After, "after", 0, "begin after event `N`")
	cmd.Flags().IntVar(&sel.Limit, "limit", 0, "at most `N` events")
	return cmd
}

func replayCommand(term *terminal) *cobra.Command {
	var lenient, rerun bool
	cmd := simpleCommand("replay TRACE", "Fold a trace into its outcome and hash, offline", func(ctx context.Context, path string) error {
		t, err := trajectory.Load(path)
		if err == nil && rerun {
			t, err = runAgain(ctx, t)
		}
		if err != nil {
			return err
		}
		if _, illegal := t.Replay(); illegal != nil && !lenient {
			return illegal
		}
		return writeReport(term, "", t.ReplayLeniently())
	})
	cmd.Flags().BoolVar(&lenient, "lenient", false, "take illegal steps as warnings")
	cmd.Flags().BoolVar(&rerun, "engine", false, "first run it again through the engine, with the answers that it holds")
	return cmd
}

// runAgain has an agent with nothing of its own, so it reads no config and touches nothing.
func runAgain(ctx context.Context, t *trajectory.Trace) (*trajectory.Trace, error) {
	played := tape.Replay(t)
	roomy := agenc.Limits{Steps: len(t.Events) + 1, Calls: len(t.Events) + 1, FailedCalls: len(t.Events) + 1, ContextWindow: 1 << 30, ResultChars: wholeResult}
	agent, err := agenc.NewAgentBuilder("replay").Model(played.Model(nil)).Tools(played.StandIns()...).Limits(roomy).Use(played).Build(ctx)
	if err != nil {
		return nil, err
	}
	again, err := played.Play(ctx, t)
	return again, errors.Join(err, agent.Close(ctx))
}

func evidenceCommand(term *terminal) *cobra.Command {
	var expected string
	verify := simpleCommand("verify FOLDER", "Check a pack, offline", func(_ context.Context, dir string) error {
		m, err := evidence.Verify(os.DirFS(dir))
		if err == nil && expected != "" && !strings.EqualFold(expected, m.Hash) {
			err = fmt.Errorf("this is another pack: its hash is %s", m.Hash)
		}
		if err != nil {
			return err
		}
		return term.println(fmt.Sprintf("The pack is whole.\nEvents: %d\nSealed: %t\nHash: %s", m.Events, m.Sealed, m.Hash))
	})
	verify.Flags().StringVar(&expected, "hash", "", "the `HASH` that its export printed")
	group := commandGroup("evidence", "Pack a run or an incident for others to verify")
	group.AddCommand(evidenceExportCommand(term), verify)
	return group
}

func evidenceExportCommand(term *terminal) *cobra.Command {
	var (
		sel    eval.Selection
		query  string
		sealed bool
		seal   evidence.Seal
	)
	gather := func(ctx context.Context) (pack *evidence.Pack, err error) {
		if query == "" {
			t, err := exportTrace(ctx, sel)
			if err != nil {
				return nil, err
			}
			return evidence.OfRun(t), nil
		}
		err = withTimeline(ctx, query, func(t *timeline.Timeline, q timeline.Query) error {
			incident, err := t.Incident(ctx, q, "")
			if err == nil {
				pack = evidence.OfIncident(incident)
			}
			return err
		})
		return pack, err
	}
	cmd := simpleCommand("export FOLDER", "Write a pack in a new folder, and print its hash", func(ctx context.Context, dir string) error {
		pack, err := gather(ctx)
		if err != nil {
			return err
		}
		var with *evidence.Seal
		if sealed || seal.Drop != nil || seal.Mask != nil {
			with = &seal
		}
		m, err := pack.Write(dir, with)
		if err != nil {
			return err
		}
		return term.println(m.Hash)
	})
	bindSelection(cmd, &sel)
	flags := cmd.Flags()
	flags.StringVar(&sel.Session.Name, "session", "", "the session of this `NAME`")
	flags.StringVar(&query, "query", "", "the incident that these `TERMS` find in the timeline")
	flags.BoolVar(&sealed, "seal", false, "give the actors pseudonyms")
	flags.StringSliceVar(&seal.Drop, "drop", nil, "seal it, and drop these `FIELDS`")
	flags.Func("mask", "seal it, and mask what this `REGEXP` matches", func(text string) error {
		pattern, err := regexp.Compile(text)
		seal.Mask = append(seal.Mask, pattern)
		return err
	})
	cmd.MarkFlagsOneRequired("query", "session", "run", "task")
	for _, other := range []string{"session", "run", "task"} {
		cmd.MarkFlagsMutuallyExclusive("query", other)
	}
	return cmd
}
