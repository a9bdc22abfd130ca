package cli

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/config"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/all"
	"github.com/agenc-go/agenc/runtime/internal/daemon"
	"github.com/agenc-go/agenc/tools/sandbox"
)

const checksExit = ". It exits 0 when clean, 1 on warnings and 2 on errors"

func healthCommand(term *terminal) *cobra.Command {
	var out format
	var deep bool
	cmd := simpleCommand("health", "Report on each of the daemon's modules"+checksExit, func(ctx context.Context, _ string) error {
		var found findings
		if err := found.checkDaemon(ctx); err != nil {
			found.add("daemon", broken, "%v", err)
		} else if deep {
			var statuses []all.ModelStatus
			found.fail("models", callDaemon(ctx, "models.check", nil, &statuses))
			found.addModels(statuses)
		}
		return found.report(term, out)
	})
	cmd.Flags().BoolVar(&deep, "deep", false, "also ask each model's server, which spends no tokens")
	out.bind(cmd)
	return cmd
}

func (f *findings) checkDaemon(ctx context.Context) error {
	c, err := attach()
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, answerPatience)
	defer cancel()
	health, err := c.Health(ctx)
	f.addModules(health.Modules)
	return err
}

func doctorCommand(term *terminal) *cobra.Command {
	var out format
	var fix bool
	examine := func(use, short string, check func(context.Context, *findings, string, config.File[all.Config])) *cobra.Command {
		return simpleCommand(use, short+checksExit, func(ctx context.Context, _ string) error {
			file, err := all.DefaultFile()
			if err != nil {
				return err
			}
			home, err := all.Home()
			if err != nil {
				return err
			}
			var found findings
			found.checkModes(fix, home, file.Path, filepath.Join(home, envFile))
			check(ctx, &found, home, file)
			return found.report(term, out)
		})
	}
	cmd := examine("doctor", "Check the installation, with or without a daemon", func(ctx context.Context, f *findings, home string, file config.File[all.Config]) {
		f.checkLock(ctx, home, fix)
		doc, a := f.checkConfig(file)
		if a == nil {
			return
		}
		if fix {
			f.fail("config", file.Upgrade(doc))
		}
		f.checkStore(ctx, a.Config)
		f.checkPrograms(a.Config)
		f.checkVoice(ctx, a.Config.Voice)
		f.addModels(a.CheckModels(ctx))
		f.checkChannels(ctx, a.Config.Channels)
	})
	cmd.AddCommand(examine("security", "Check the settings for what they leave open", func(_ context.Context, f *findings, _ string, file config.File[all.Config]) {
		if doc, err := file.Load(); err != nil {
			f.fail(file.Path, err)
		} else {
			if chain := doc.Value.Chain; chain != nil {
				f.checkModes(fix, chain.KeyFile, chain.ModeratorKeyFile) // an empty name is no file
			}
			f.checkSecurity(doc.Value)
		}
	}))
	cmd.PersistentFlags().BoolVar(&fix, "fix", false, "mend the modes of files, and clear what a dead daemon left")
	out.bind(cmd)
	return cmd
}

// checkModes looks for state and keys that other users could read.
func (f *findings) checkModes(fix bool, paths ...string) {
	for _, path := range paths {
		info, err := os.Stat(path)
		switch {
		case errors.Is(err, fs.ErrNotExist), runtime.GOOS == "windows":
		case err != nil:
			f.fail("files", err)
		case info.Mode().Perm()&0o077 == 0:
			f.add("files", fine, "only you can read %s", path)
		case fix && os.Chmod(path, info.Mode().Perm()&0o700) == nil:
			f.add("files", fine, "fixed: only you can read %s", path)
		default:
			f.add("files", worrying, "other users can reach %s (mode %o): --fix closes it", path, info.Mode().Perm())
		}
	}
}

func (f *findings) checkLock(ctx context.Context, home string, fix bool) {
	found, err := daemon.Find(home)
	left, _ := os.ReadFile(filepath.Join(home, daemon.PIDFile))
	switch {
	case err == nil:
		f.add("daemon", fine, "it runs as process %d", found.PID)
	case !errors.Is(err, daemon.ErrNotRunning):
		f.fail("daemon", err)
	case len(left) == 0:
		f.add("daemon", fine, "none is running")
	case fix:
		lock, err := daemon.Acquire(ctx, home)
		if err == nil {
			f.add("daemon", fine, "fixed: the files of one that died are cleared")
			err = lock.Release()
		}
		f.fail("daemon", err)
	default:
		f.add("daemon", worrying, "the last one died without stopping: \"agenc logs\" may say why, and \"agenc start\" resumes its runs")
	}
}

func (f *findings) checkStore(ctx context.Context, c all.Config) {
	agent, err := agenc.NewAgentBuilder(c.Name()).Work(agenc.NoRuns).Store(c.Opener()).Build(ctx)
	if err != nil {
		f.fail("store", err)
		return
	}
	f.addModules(module.Health{agent.Health(ctx).Module("store")})
	f.fail("store", agent.Close(ctx))
}

func (f *findings) checkChannels(ctx context.Context, c all.Channels) {
	for _, m := range c.Modules() {
		if account, err := m.Probe(ctx); err != nil {
			f.fail(m.Manifest().Name, err)
		} else {
			f.add(m.Manifest().Name, fine, "the agent is %s there", account)
		}
	}
}

func (f *findings) checkPrograms(c all.Config) {
	for _, name := range slices.Sorted(maps.Keys(c.MCPServers)) {
		if server := c.MCPServers[name]; server.Command != "" && server.Dir == "" {
			if _, err := exec.LookPath(server.Command); err != nil {
				f.add("mcpServers."+name, worrying, "%v", err)
			}
		}
	}
	if c.Tools.Mode() != sandbox.Off {
		if backend, err := sandbox.New(c.Workdir, sandbox.Config{Mode: c.Tools.Mode()}).Backend(); err != nil {
			f.add("sandbox", broken, "every command will be refused: %v", err)
		} else {
			f.add("sandbox", fine, "%s confines commands", backend)
		}
	}
}

func (f *findings) checkVoice(ctx context.Context, section *all.Voice) {
	if section == nil {
		return
	}
	warnings, err := section.Module().Check(ctx)
	f.fail("voice", err)
	for _, warning := range warnings {
		f.add("voice", worrying, "%s", warning)
	}
	if len(warnings) == 0 {
		f.add("voice", fine, "its providers have what they need")
	}
}
