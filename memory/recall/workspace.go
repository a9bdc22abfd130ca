package recall

import (
	"errors"

	"github.com/agenc-go/agenc/memory/internal/workspace"
)

// Workspace is a tenant's MEMORY.md and daily logs: the memory that people read
// and edit as files. They are never encrypted.
type Workspace struct{ files workspace.Workspace }

// Workspace returns a tenant's files, under [Config.Workspace].
func (m *Memory) Workspace(tenant string) (Workspace, error) {
	s, err := m.live.Get(name)
	if err != nil {
		return Workspace{}, err
	}
	if s.config.Workspace == "" {
		return Workspace{}, errors.New("the memory has no workspace: name a folder in its Config")
	}
	return Workspace{s.files.Tenant(orDefault(tenant))}, nil
}

// Dir returns the folder, which is made when something is first written.
func (w Workspace) Dir() string { return w.files.Dir() }

// Facts returns those in MEMORY.md as it is now. Each line is one, with or without
// a bullet, and an indented line continues it. Headings, rules and comments are none.
func (w Workspace) Facts() ([]string, error) { return w.files.Facts() }

// AddFact appends a fact to MEMORY.md, unless it is there.
func (w Workspace) AddFact(text string) error { return w.files.AddFact(text) }

// RemoveFact takes a fact out of MEMORY.md, and reports whether it was there.
func (w Workspace) RemoveFact(text string) (bool, error) { return w.files.RemoveFact(text) }

// LogDates returns the days that have a log, oldest first, as 2006-01-02.
func (w Workspace) LogDates() ([]string, error) { return w.files.LogDates() }

// ReadLog returns a day's log, which is empty if there is none.
func (w Workspace) ReadLog(date string) (string, error) { return w.files.ReadLog(date) }
