package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/tools/skills"
)

const importTimeout = 30 * time.Second

func skillsOf(workdir string) (skills.Config, error) {
	doc, err := loadConfig()
	if err != nil {
		return skills.Config{}, err
	}
	c := doc.Value
	c.Workdir = cmp.Or(workdir, c.Workspace.HostPath)
	c.Skills.Dirs = c.SkillDirs()
	return c.Skills, nil
}

// skillCommands are the commands of "agenc skill", with what they share.
type skillCommands struct {
	term    *terminal
	workdir string
	output  format
	cfg     skills.Config
}

func skillCommand(term *terminal) *cobra.Command {
	s := &skillCommands{term: term}
	group := commandGroup("skill", "Manage skills: instructions that the model reads when it needs them")
	group.PersistentFlags().StringVar(&s.workdir, "workdir", "", "the project's `DIR`, whose skills folder is read too (default: the current one)")
	add := func(use, short string, run func(ctx context.Context, arg string) error) *cobra.Command {
		cmd := simpleCommand(use, short, func(ctx context.Context, arg string) (err error) {
			if s.cfg, err = skillsOf(s.workdir); err != nil {
				return err
			}
			return run(ctx, arg)
		})
		group.AddCommand(cmd)
		return cmd
	}
	s.output.bind(add("list", "List the skills", s.list))
	s.output.bind(add("info NAME", "Show a skill, what it lacks and how to install that", s.info))
	add("validate PATH", "Check a skill's file or folder", func(_ context.Context, path string) error {
		return s.done("Valid")(skills.Load(path))
	})
	add("create NAME", "Begin a new skill", func(_ context.Context, name string) error {
		return s.done("Created")(skills.Create(s.installed(), name))
	})
	add("install PATH", "Copy a skill's file or folder to your own skills", func(_ context.Context, path string) error {
		return s.done("Installed")(skills.Install(s.installed(), path))
	})
	add("import-openclaw SOURCE", "Install a skill in OpenClaw's format from a path or a URL", s.fetch)
	add("uninstall NAME", "Delete one of your own skills", func(_ context.Context, name string) error {
		return skills.Uninstall(s.installed(), name)
	})
	add("enable NAME", "Turn a skill on", func(_ context.Context, name string) error {
		return skills.Discover(s.cfg).SetEnabled(name, true)
	})
	add("disable NAME", "Turn a skill off", func(_ context.Context, name string) error {
		return skills.Discover(s.cfg).SetEnabled(name, false)
	})
	group.AddCommand(registryCommands(term)...)
	return group
}

func (s *skillCommands) installed() string { return s.cfg.Dirs[0] }

func (s *skillCommands) done(what string) func(*skills.Entry, error) error {
	return func(e *skills.Entry, err error) error {
		if err != nil {
			return err
		}
		return s.term.println(printable(fmt.Sprintf("%s: %s, in %s", what, e.Name, e.File)))
	}
}

func skillState(e *skills.Entry) string {
	switch {
	case e.Disabled:
		return "disabled"
	case len(e.Unmet) > 0:
		return "unavailable"
	}
	return "ready"
}

func (s *skillCommands) list(context.Context, string) error {
	catalogue := skills.Discover(s.cfg)
	for _, err := range catalogue.Broken {
		s.term.notef("Skipped %s", err)
	}
	for _, e := range catalogue.Entries {
		e.Body = ""
	}
	return printList(s.term, s.output, catalogue.Entries, []string{"NAME", "STATE", "DESCRIPTION"}, func(e *skills.Entry) []string {
		return []string{e.Name, skillState(e), e.Description}
	})
}

func (s *skillCommands) info(_ context.Context, name string) error {
	e := skills.Discover(s.cfg).Find(name)
	if e == nil {
		return fmt.Errorf("there is no skill named %q: \"agenc skill list\" lists them", name)
	}
	if !s.output.isTable() {
		return s.term.printJSON(e)
	}
	rows := [][]string{{"name:", e.Name + " " + e.Version}, {"file:", cmp.Or(e.File, "built in")}, {"state:", skillState(e)}, {"about:", e.Description}}
	for _, reason := range e.Unmet {
		rows = append(rows, []string{"lacks:", reason})
	}
	for _, step := range e.Install {
		rows = append(rows, []string{"install:", step.String()})
	}
	return errors.Join(s.term.printTable(rows), s.term.println(printable("\n"+e.Body)))
}

func (s *skillCommands) fetch(ctx context.Context, source string) error {
	if !strings.HasPrefix(source, "https://") && !strings.HasPrefix(source, "http://") {
		return s.done("Installed")(skills.Install(s.installed(), source))
	}
	ctx, cancel := context.WithTimeout(ctx, importTimeout)
	defer cancel()
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, source, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return fmt.Errorf("%s answers %s", req.URL.Redacted(), resp.Status)
	}
	if err := s.done("Installed")(skills.Import(s.installed(), resp.Body)); err != nil {
		return fmt.Errorf("%s: %w", req.URL.Redacted(), err)
	}
	return nil
}
