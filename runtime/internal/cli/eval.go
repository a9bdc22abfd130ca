package cli

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/chaos"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/all"
)

func evalCommand(term *terminal) *cobra.Command {
	group := commandGroup("eval", "Measure the agent, replay what it did, and keep evidence")
	group.AddCommand(
		benchmarkCommand(term), reportCommand(term), mutateCommand(term), delegationCommand(term), chaosCommand(term), gateCommand(term),
		exportCommand(term), replayCommand(term), evidenceCommand(term),
		backfillCommand(term), queryCommand(term), compareCommand(term), incidentCommand(term),
	)
	return group
}

// trialRun is what the commands that run a dataset share.
type trialRun struct {
	settings
	eval.Suite
	out, traces string
}

func (r *trialRun) command(term *terminal, use, short string, f func(context.Context, eval.Subject) error) *cobra.Command {
	cmd := simpleCommand(use, short, func(ctx context.Context, path string) (err error) {
		if r.Cases, err = eval.LoadCases(path); err != nil {
			return usageError{err}
		}
		r.Name = cmp.Or(r.Name, strings.TrimSuffix(filepath.Base(path), filepath.Ext(path)))
		began := time.Now()
		r.Progress = func(p eval.Progress) {
			if p.Done == 1 {
				began = time.Now()
			}
			left := time.Since(began) / time.Duration(max(p.Done-1, 1)) * time.Duration(p.Total-p.Done)
			term.notef("[%d/%d, %s left] %s: %s", p.Done, p.Total, left.Round(time.Second), p.Case.ID, cmp.Or(p.Trial.Why(), "passed"))
			if r.traces != "" && p.Trace != nil {
				if err := p.Trace.Save(filepath.Join(r.traces, fmt.Sprintf("%s-%d.jsonl", url.QueryEscape(p.Case.ID), p.Trial.Seed))); err != nil {
					term.notef("Its trace is not saved: %s", err)
				}
			}
		}
		if !slices.ContainsFunc(r.Cases, func(c eval.Case) bool { return c.Input != "" || c.Rubric != "" }) {
			return f(ctx, nil)
		}
		return r.withAgent(ctx, term, f)
	})
	r.bindAgent(cmd)
	flags := cmd.Flags()
	flags.StringVar(&r.Name, "name", "", "the report's `NAME` (default: the dataset's)")
	flags.StringVar(&r.Corpus, "corpus", "", "the `VERSION` of the dataset")
	flags.IntVar(&r.K, "k", 3, "the `K` of pass@k and pass^k")
	flags.IntVar(&r.Trials, "trials", 0, "try each case `N` times (default: K)")
	flags.IntVar(&r.Parallel, "parallel", 1, "run `N` trials at once")
	flags.StringVar(&r.traces, "traces", "", "save each trial's trace in this `FOLDER`")
	bindOut(cmd, &r.out)
	return cmd
}

func bindOut(cmd *cobra.Command, path *string) {
	cmd.Flags().StringVar(path, "out", "", "write to this `FILE` (default: standard output)")
}

func (r *trialRun) withAgent(ctx context.Context, term *terminal, f func(context.Context, eval.Subject) error) error {
	doc, err := loadConfig()
	if err != nil {
		return err
	}
	doc.Value.Eval = cmp.Or(doc.Value.Eval, &eval.Config{})
	a, err := r.assemble(ctx, doc, all.Alone)
	if err != nil {
		return err
	}
	r.Judge = a.Evaluator.Judge()
	return withStore(ctx, func(db store.Store) error {
		return withAgent(ctx, a.Work(agenc.OwnRuns).Pin("cli-eval"), db, func(agent *agenc.Agent) error {
			r.warn(ctx, term, agent)
			return f(ctx, a.Evaluator)
		})
	})
}

// writeOut writes to a file, or without one to standard output.
func writeOut(term *terminal, path string, write func(io.Writer) error) error {
	var text bytes.Buffer
	if err := write(&text); err != nil {
		return err
	}
	if path == "" {
		return term.println(strings.TrimSuffix(text.String(), "\n"))
	}
	return errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path, text.Bytes(), 0o600))
}

func writeReport[R any](term *terminal, path string, report R) error {
	return writeOut(term, path, func(w io.Writer) error { return eval.WriteJSON(w, report) })
}

func benchmarkCommand(term *terminal) *cobra.Command {
	var r trialRun
	var baseline, html, junit string
	cmd := r.command(term, "benchmark DATASET", "Run a dataset of JSON Lines or CSV, and write its report", func(ctx context.Context, subject eval.Subject) (err error) {
		if baseline != "" {
			if r.Baseline, err = eval.LoadReport(baseline); err != nil {
				return usageError{err}
			}
		}
		report, err := r.Run(ctx, subject)
		if report == nil {
			return err
		}
		m := report.Metrics
		term.notef("%d of %d trials passed: %.0f%% (95%% interval %.0f%% to %.0f%%).", m.Passes, m.Trials, 100*m.PassRate, 100*m.Interval.Low, 100*m.Interval.High)
		if err = errors.Join(err, writeReport(term, r.out, report)); junit != "" {
			err = errors.Join(err, writeOut(term, junit, report.WriteJUnit))
		}
		if html != "" {
			err = errors.Join(err, writeOut(term, html, func(w io.Writer) error { return report.WriteHTML(w, r.Baseline) }))
		}
		return err
	})
	cmd.Aliases = []string{"run"}
	cmd.Flags().StringVar(&baseline, "baseline", "", "compare with this earlier `REPORT`")
	cmd.Flags().StringVar(&html, "html", "", "also write a page to this `FILE`")
	cmd.Flags().StringVar(&junit, "junit", "", "also write JUnit's XML to this `FILE`")
	return cmd
}

func reportCommand(term *terminal) *cobra.Command {
	var out string
	cmd := &cobra.Command{
		Use: "report [EARLIER] REPORT", Short: "Make a page of a report, or of two that it compares", Args: cobra.RangeArgs(1, 2),
		RunE: func(_ *cobra.Command, paths []string) (err error) {
			var reports [2]*eval.Report
			for i, path := range paths {
				if reports[len(paths)-1-i], err = eval.LoadReport(path); err != nil {
					return err
				}
			}
			return writeOut(term, out, func(w io.Writer) error { return reports[0].WriteHTML(w, reports[1]) })
		},
	}
	bindOut(cmd, &out)
	return cmd
}

func mutateCommand(term *terminal) *cobra.Command {
	var r trialRun
	return r.command(term, "mutate DATASET", "Spoil a dataset's runs, to see whether it notices and how the agent copes", func(ctx context.Context, subject eval.Subject) error {
		report, err := r.Mutate(ctx, subject)
		if err != nil {
			return err
		}
		for _, s := range report.Survivors {
			term.notef("%s still passes with %s.", s.Case, s.Change)
		}
		term.notef("%d of %d mutants survived.", len(report.Survivors), report.Mutants)
		return writeReport(term, r.out, report)
	})
}

func delegationCommand(term *terminal) *cobra.Command {
	var r trialRun
	return r.command(term, "delegation DATASET", "Run a dataset with five ways to share the work among sub-agents", func(ctx context.Context, subject eval.Subject) error {
		report, err := r.Delegate(ctx, subject)
		if err != nil {
			return err
		}
		term.notef("Better than working alone: %s.", cmp.Or(strings.Join(report.Recommended, ", "), "no plan"))
		return writeReport(term, r.out, report)
	})
}

func chaosCommand(term *terminal) *cobra.Command {
	var out string
	cmd := simpleCommand("chaos", "Put twelve faults into the timeline's code, and check that each is noticed", func(ctx context.Context, _ string) error {
		report := chaos.Run(ctx)
		err := writeReport(term, out, report)
		for _, c := range report.Cases {
			if !c.Passed {
				err = errors.Join(err, fmt.Errorf("%s raised %v, and not just %s. %s", c.Name, c.Raised, c.Expected, c.Error))
			}
		}
		return err
	})
	bindOut(cmd, &out)
	return cmd
}
