// Package evidence packs a run or an incident as a folder that anybody can verify offline.
//
// [OfRun] and [OfIncident] make a [Pack]. Write it, with a [Seal] to hide who took
// part, and whoever gets the folder calls [Verify].
//
// Verifying shows that the files are those of the manifest. To show that the
// manifest is yours, keep or publish the hash that [Pack.Write] returns.
package evidence

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// Version is that of the pack's format.
const Version = 1

const (
	format       = "agenc-evidence"
	manifestFile = "manifest.json"
	caseFile     = "incident-case.jsonl"
	eventsFile   = "events.jsonl"
)

// Manifest describes a pack.
type Manifest struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// Kind is "run" or "incident".
	Kind      string `json:"kind"`
	QueryHash string `json:"queryHash"`
	FromSlot  uint64 `json:"fromSlot,omitempty"`
	ToSlot    uint64 `json:"toSlot,omitempty"`
	Events    int    `json:"events"`
	Sealed    bool   `json:"sealed"`
	// Files have their SHA-256.
	Files map[string]string `json:"files"`
	// Hash is of the rest of the manifest, and so of the whole pack.
	Hash string `json:"hash,omitempty"`
}

// Pack is evidence that has yet to be written.
type Pack struct {
	manifest Manifest
	subject  any // the case
	query    any
	events   []any
	actors   []string
}

// OfIncident returns the pack of an incident on the chain.
func OfIncident(c *timeline.Incident) *Pack {
	p := &Pack{manifest: Manifest{Kind: "incident", FromSlot: c.FromSlot, ToSlot: c.ToSlot}, subject: c, query: c.Query, actors: []string{string(c.Query.Actor)}}
	for _, e := range c.Entries {
		p.events = append(p.events, e)
	}
	for _, who := range slices.AppendSeq(slices.Clone(c.Query.Wallets), maps.Keys(c.Actors)) {
		p.actors = append(p.actors, string(who))
	}
	return p
}

// OfRun returns the pack of a run, a session or a task.
func OfRun(t *trajectory.Trace) *Pack {
	p := &Pack{manifest: Manifest{Kind: "run"}, query: t.ID, actors: []string{t.Owner}, subject: struct {
		trajectory.Header
		Outcome trajectory.Outcome `json:"outcome"`
	}{t.Header, t.ReplayLeniently()}}
	for _, e := range t.Events {
		p.events, p.actors = append(p.events, e), append(p.actors, e.Payload.Actor)
	}
	return p
}

// Write makes a folder that must not exist, and returns its manifest. With a seal, it hides what that says.
func (p *Pack) Write(dir string, seal *Seal) (Manifest, error) {
	m, hide := p.manifest, seal.hider(p.actors)
	query, badQuery := lines(hide, p.query)
	subject, badCase := lines(hide, p.subject)
	events, badEvents := lines(hide, p.events...)
	m.Format, m.Version, m.Events, m.Sealed, m.QueryHash = format, Version, len(p.events), seal != nil, canon.Sum(query)
	m.Files = map[string]string{caseFile: canon.Sum(subject), eventsFile: canon.Sum(events)}
	m.Hash = canon.Hash(m)
	manifest, err := canon.Marshal(m, "  ")
	if err = errors.Join(badQuery, badCase, badEvents, err); err != nil {
		return m, err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(filepath.Clean(dir)), 0o750), os.Mkdir(dir, 0o750)); err != nil {
		return m, fmt.Errorf("a pack needs a new folder: %w", err)
	}
	write := func(name string, data []byte) error { return os.WriteFile(filepath.Join(dir, name), data, 0o600) }
	return m, errors.Join(write(caseFile, subject), write(eventsFile, events), write(manifestFile, manifest))
}

func lines(hide func(tree any) any, values ...any) (file []byte, _ error) {
	for _, value := range values {
		tree, err := canon.Tree(value)
		if err != nil {
			return nil, err
		}
		line, err := canon.Marshal(hide(tree), "")
		if err != nil {
			return nil, err
		}
		file = append(file, line...)
	}
	return file, nil
}

// Verify checks a pack, such as os.DirFS of its folder.
func Verify(pack fs.FS) (m Manifest, _ error) {
	data, err := fs.ReadFile(pack, manifestFile)
	if err != nil {
		return m, fmt.Errorf("this is no evidence pack: %w", err)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(&m)
	bare := m
	switch bare.Hash = ""; {
	case m.Format == format && m.Version != Version:
		return m, fmt.Errorf("the pack has version %d, and this program reads version %d: use a later AgenC", m.Version, Version)
	case err != nil || m.Format != format || canon.Hash(bare) != m.Hash:
		return m, errors.Join(fmt.Errorf("%s has been changed", manifestFile), err)
	}
	for _, name := range []string{caseFile, eventsFile} {
		if data, err = fs.ReadFile(pack, name); err != nil {
			return m, err
		}
		if canon.Sum(data) != m.Files[name] {
			return m, fmt.Errorf("%s has been changed", name)
		}
	}
	return m, nil
}
