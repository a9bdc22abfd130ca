package cli

import (
	"context"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/runtime/all"
)

// databasePath does without a config that cannot be read, which may be why someone restores.
func databasePath() (string, error) {
	if doc, err := loadConfig(); err == nil && doc.Value.Store.Redis != "" {
		return "", usagef("the Store is Redis: use that server's own backups")
	}
	home, err := all.Home()
	return filepath.Join(home, all.DatabaseFile), err
}

func backupCommand(term *terminal) *cobra.Command {
	return simpleCommand("backup FILE", "Copy the database to a new file, also while the daemon runs", func(ctx context.Context, to string) error {
		path, err := databasePath()
		if err == nil {
			err = sqlite.Backup(ctx, path, to)
		}
		if err == nil {
			term.notef("Saved. The config, keys and workspaces in %s are not in it.", filepath.Dir(path))
		}
		return err
	})
}

func restoreCommand(term *terminal) *cobra.Command {
	return simpleCommand("restore FILE", "Put a backup in the database's place, while nothing uses that", func(ctx context.Context, from string) error {
		path, err := databasePath()
		if err != nil {
			return err
		}
		kept, err := sqlite.Restore(ctx, from, path)
		if err != nil {
			return err
		}
		if kept != "" {
			term.notef("The database that was there is now %s.", kept)
		}
		term.notef("Restored. The agent knows nothing of what it did after the backup, and unfinished runs may repeat it.\n" +
			"Before you start it, look at \"agenc approvals\" and \"agenc sessions list\".")
		return nil
	})
}
