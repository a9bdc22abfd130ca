package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/kernel/mcpserver"
	agenc "github.com/agenc-go/agenc/runtime"
)

func approvalsCommand(term *terminal) *cobra.Command {
	var output format
	cmd := &cobra.Command{
		Use:   "approvals",
		Short: "List the calls that wait for a decision",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return withRecords(cmd.Context(), func(agent *agenc.Agent, _ store.Store) error {
				var waiting []agenc.Approval
				for a, err := range agent.Approvals(cmd.Context()) {
					if err != nil {
						return err
					}
					waiting = append(waiting, a)
				}
				return listApprovals(term, output, waiting)
			})
		},
	}
	output.bind(cmd)
	return cmd
}

func listApprovals(term *terminal, output format, waiting []agenc.Approval) error {
	if !output.isTable() {
		return printItems(term, output, waiting)
	}
	if len(waiting) == 0 {
		term.notef("Nothing waits.")
	}
	for _, a := range waiting {
		if err := term.println(printable(a.ID + "\n" + describe(a) + "\n")); err != nil {
			return err
		}
	}
	return nil
}

// decideCommand makes a command that records the decision that decide returns.
func decideCommand(term *terminal, use, short string, decide func(cmd *cobra.Command, by string) (agenc.Decision, error)) *cobra.Command {
	return &cobra.Command{
		Use:   use,
		Short: short,
		Long:  short + ". This only records the decision: \"agenc resume\", or the daemon for its own runs, goes on from it.",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			decision, err := decide(cmd, operator().ID)
			if err != nil {
				return err
			}
			return withRecords(cmd.Context(), func(agent *agenc.Agent, db store.Store) error {
				run, err := agent.Decide(cmd.Context(), args[0], decision.As(operator()))
				if errors.Is(err, agenc.ErrNotFound) {
					return fmt.Errorf("%w: \"agenc approvals\" lists what waits", err)
				}
				if err == nil {
					term.notef("Recorded. %s", howToGoOn(cmd.Context(), db, run.Session().Name))
				}
				return err
			})
		},
	}
}

// howToGoOn tells whoever has decided what makes the session's run go on.
func howToGoOn(ctx context.Context, db store.Store, session string) string {
	if strings.HasPrefix(session, mcpserver.SessionPrefix) {
		return "It goes on when the MCP client asks for its result."
	}
	if _, err := (&settings{session: session}).last(ctx, db); errors.Is(err, errNoSession) {
		return "The daemon goes on with it."
	}
	return "To go on: agenc resume --session " + shellQuote(session)
}

func approveCommand(term *terminal) *cobra.Command {
	return decideCommand(term, "approve ID", "Let a waiting call run", func(_ *cobra.Command, by string) (agenc.Decision, error) {
		return agenc.Approve(by), nil
	})
}

func denyCommand(term *terminal) *cobra.Command {
	var reason string
	cmd := decideCommand(term, "deny ID", "Refuse a waiting call", func(_ *cobra.Command, by string) (agenc.Decision, error) {
		return agenc.Deny(by, reason), nil
	})
	cmd.Flags().StringVar(&reason, "reason", "", "tell the model why, in `TEXT`")
	return cmd
}

func resolveCommand(term *terminal) *cobra.Command {
	var retry bool
	var done, failed string
	cmd := decideCommand(term, "resolve ID (--retry | --done TEXT | --failed TEXT)", "Say what became of a call whose outcome is unknown",
		func(cmd *cobra.Command, by string) (agenc.Decision, error) {
			switch isDone, isFailed := cmd.Flags().Changed("done"), cmd.Flags().Changed("failed"); {
			case retry && !isDone && !isFailed:
				return agenc.ResolveRetry(by), nil
			case isDone && !retry && !isFailed:
				return agenc.ResolveDone(by, done), nil
			case isFailed && !retry && !isDone:
				return agenc.ResolveFailed(by, failed), nil
			}
			return agenc.Decision{}, usagef("give exactly one of --retry, --done and --failed")
		})
	cmd.Flags().BoolVar(&retry, "retry", false, "run the call again")
	cmd.Flags().StringVar(&done, "done", "", "it took effect, with `TEXT` as its result")
	cmd.Flags().StringVar(&failed, "failed", "", "it did not, for the reason in `TEXT`")
	return cmd
}
