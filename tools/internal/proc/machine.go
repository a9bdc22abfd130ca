package proc

import (
	"os"

	"github.com/agenc-go/agenc/core/store"
)

// Machine names this one in records of db. It is empty if no other can share
// db, so that a container which comes back under a new name still finds its own.
func Machine(db store.Store) string {
	if !db.Guarantees().Networked {
		return ""
	}
	name, _ := os.Hostname() // machines without a name count as one
	return name
}
