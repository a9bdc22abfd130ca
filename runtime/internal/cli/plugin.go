package cli

import (
	"cmp"
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/runtime/all"
	"github.com/agenc-go/agenc/tools/plugins"
)

func pluginsFile() (string, error) {
	home, err := all.Home()
	return filepath.Join(home, "plugins.json"), err
}

func pluginCommand(term *terminal) *cobra.Command {
	var output format
	list := simpleCommand("list", "List the plugins", func(context.Context, string) error { return listPlugins(term, output) })
	output.bind(list)

	var precedence, slot string
	install := pluginChange(term, "install MANIFEST", "Add a plugin by its manifest", func(c *plugins.Catalogue, path string) error {
		_, err := c.Install(path, plugins.Precedence(precedence), plugins.Slot(slot))
		return err
	})
	install.Flags().StringVar(&precedence, "precedence", "user", "its `LEVEL`: workspace, user or builtin")
	install.Flags().StringVar(&slot, "slot", "", "the `SLOT` that it would hold: memory, llm, proof, telemetry or custom")

	group := commandGroup("plugin", "Manage plugins.json, which chooses among the modules that a program was built with")
	group.AddCommand(list, install,
		pluginChange(term, "enable ID", "Turn a plugin on", func(c *plugins.Catalogue, id string) error { return c.SetEnabled(id, true) }),
		pluginChange(term, "disable ID", "Turn a plugin off", func(c *plugins.Catalogue, id string) error { return c.SetEnabled(id, false) }),
		pluginChange(term, "reload ID", "Read a plugin's manifest again", (*plugins.Catalogue).Reload),
	)
	return group
}

// pluginChange makes a command that changes the catalogue, and reports the collisions that it then has.
func pluginChange(term *terminal, use, short string, change func(*plugins.Catalogue, string) error) *cobra.Command {
	return simpleCommand(use, short, func(_ context.Context, arg string) error {
		path, err := pluginsFile()
		if err != nil {
			return err
		}
		return plugins.Update(path, func(c *plugins.Catalogue) error {
			if err := change(c, arg); err != nil {
				return err
			}
			for _, s := range c.Resolve() {
				if s.Collision != "" {
					term.notef("%s is not in use: %s.", s.Manifest.ID, s.Collision)
				}
			}
			return nil
		})
	})
}

func listPlugins(term *terminal, output format) error {
	path, err := pluginsFile()
	if err != nil {
		return err
	}
	catalogue, err := plugins.Read(path)
	if err != nil {
		return err
	}
	if !output.isTable() {
		return printItems(term, output, catalogue.Resolve())
	}
	rows := [][]string{{"ID", "VERSION", "PRECEDENCE", "SLOT", "STATE"}}
	for _, s := range catalogue.Resolve() {
		state := cmp.Or(s.Collision, "disabled")
		if s.Active {
			state = "active"
		}
		rows = append(rows, []string{s.Manifest.ID, s.Manifest.Version, string(s.Precedence), cmp.Or(string(s.Slot), "-"), state})
	}
	return term.printTable(rows)
}
