// Package cli is the agenc command, a thin client of the library.
package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime/debug"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/kernel/config"
	agenc "github.com/agenc-go/agenc/runtime"
)

// The exit codes.
const (
	exitDone   = 0
	exitFailed = 1
	exitUsage  = 2
	exitPaused = 3
)

// usageError is a mistake in the command line that only the command itself could find.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// exitCode ends a command that has said all that it has to say.
type exitCode int

func (c exitCode) Error() string { return fmt.Sprint("exit code ", int(c)) }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Main runs the command with args on the process's streams, and returns its exit code.
func Main(args []string) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	term := newTerminal()
	root, understood := commands(term, args)
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(ctx)

	if err == nil {
		return exitDone
	}
	if _, paused := errors.AsType[*agenc.PausedError](err); paused {
		return exitPaused // the command has said what waits
	}
	if code, ok := errors.AsType[exitCode](err); ok {
		return int(code)
	}
	term.notef("agenc: %s", err)
	if _, wrong := errors.AsType[*config.Error](err); wrong {
		return exitUsage
	}
	if _, usage := errors.AsType[usageError](err); usage || !*understood {
		term.notef("See '%s --help'.", cmd.CommandPath())
		return exitUsage
	}
	return exitFailed
}

// Commands returns the whole tree, to be looked at.
func Commands() *cobra.Command {
	root, _ := commands(newTerminal(), nil)
	return root
}

// commands sets understood when one of them begins: whatever fails before that is a matter of usage.
func commands(term *terminal, args []string) (root *cobra.Command, understood *bool) {
	var batch bool
	understood = new(bool)
	root = &cobra.Command{
		Use: "agenc", Version: version(),
		Short: "Run an agent that survives crashes and asks before it acts",
		Long: "Run an agent that survives crashes and asks before it acts.\n" +
			"Without a command it opens a chat, with the daemon if that is running.\n\n" +
			"State and config.yaml are kept under AGENC_HOME (by default ~/.agenc).\n" +
			"Exit codes: 0 done, 1 failed, 2 wrong usage, 3 paused.",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRun: func(*cobra.Command, []string) {
			*understood, term.interactive = true, term.interactive && !batch
		},
	}
	root.PersistentFlags().BoolVar(&batch, "non-interactive", false, "ask no questions")
	openChat(root, term)
	root.AddCommand(
		runCommand(term), resumeCommand(term), mcpCommand(term), skillCommand(term), pluginCommand(term),
		approvalsCommand(term), approveCommand(term), denyCommand(term), resolveCommand(term),
		auditCommand(term), chainCommand(term), evalCommand(term),
		startCommand(term, args), stopCommand(term), restartCommand(term, args), statusCommand(term), logsCommand(term), serviceCommand(term),
		onboardCommand(term), configCommand(term), healthCommand(term), doctorCommand(term),
		sessionsCommand(term), jobsCommand(term), agentCommand(term), tokenCommand(term), backupCommand(term), restoreCommand(term),
	)
	root.AddCommand(tradeCommands(term)...)
	return root, understood
}

func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
