package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/eval/trajectory"
)

const termsHelp = "The terms are KEY=VALUE, with taskPda, disputePda, actorPubkey, walletSet, eventType,\n" +
	"severity, anomalyCodes, slotRange, since, until, offset and limit."

func withTimeline(ctx context.Context, terms string, f func(*timeline.Timeline, timeline.Query) error) error {
	q, err := timeline.ParseQuery(terms)
	if err != nil {
		return usageError{err}
	}
	return withEvaluator(ctx, func(e *eval.Evaluator) error {
		t, err := e.Timeline()
		if err != nil {
			return err
		}
		return f(t, q)
	})
}

func backfillCommand(term *terminal) *cobra.Command {
	var toSlot uint64
	cmd := simpleCommand("backfill", "Read the chain's events into the timeline, from where that has come", func(ctx context.Context, _ string) error {
		return withEvaluator(ctx, func(e *eval.Evaluator) error {
			counts, err := e.Backfill(ctx, toSlot)
			return errors.Join(err, term.printJSON(counts))
		})
	})
	cmd.Flags().Uint64Var(&toSlot, "to-slot", 0, "stop after this `SLOT`")
	return cmd
}

func queryCommand(term *terminal) *cobra.Command {
	return &cobra.Command{
		Use: "query [TERM...]", Short: "Print the timeline's events, one JSON object to a line", Long: termsHelp,
		RunE: func(cmd *cobra.Command, terms []string) error {
			return withTimeline(cmd.Context(), strings.Join(terms, " "), func(t *timeline.Timeline, q timeline.Query) error {
				for entry, err := range t.Query(cmd.Context(), q) {
					if err == nil {
						err = term.printJSON(entry)
					}
					if err != nil {
						return err
					}
				}
				return nil
			})
		},
	}
}

func compareCommand(term *terminal) *cobra.Command {
	return simpleCommand("compare TRACE", "Hold a task's trace against the timeline, and fail if they differ", func(ctx context.Context, path string) error {
		local, err := trajectory.Load(path)
		if err != nil {
			return err
		}
		return withTimeline(ctx, "", func(t *timeline.Timeline, _ timeline.Query) error {
			anomalies, err := t.Compare(ctx, local)
			if err == nil {
				err = writeReport(term, "", anomalies)
			}
			if err == nil && len(anomalies) > 0 {
				err = fmt.Errorf("they differ in %d ways", len(anomalies))
			}
			return err
		})
	})
}

func incidentCommand(term *terminal) *cobra.Command {
	var status string
	cmd := &cobra.Command{
		Use: "incident TERM...", Short: "Gather the steps, anomalies and actors that a query finds", Long: termsHelp, Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, terms []string) error {
			return withTimeline(cmd.Context(), strings.Join(terms, " "), func(t *timeline.Timeline, q timeline.Query) error {
				incident, err := t.Incident(cmd.Context(), q, status)
				if err != nil {
					return err
				}
				return writeReport(term, "", incident)
			})
		},
	}
	cmd.Flags().StringVar(&status, "status", "", "give the case this `STATUS`: open, investigating, resolved or archived")
	return cmd
}
