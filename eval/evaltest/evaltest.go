// Package evaltest tests agents in go test: record a real run once, and replay it offline from then on.
//
//	func TestRefund(t *testing.T) {
//		tape := evaltest.Tape(t) // testdata/TestRefund.jsonl
//		agent, err := support.Builder().Model(tape.Model(agenc.Grok(key, "grok-4"))).Use(tape).Build(t.Context())
//		...
//	}
//
// "go test -record" uses the real model and tools, and writes the file. Without
// the flag neither is touched, and the test fails with a diff at the first
// request or call that differs from the recording.
package evaltest

import (
	"errors"
	"flag"
	"io/fs"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/tape"
	"github.com/agenc-go/agenc/eval/trajectory"
)

var (
	record = flag.Bool("record", false, "run agents with their real models and tools, and write their tapes anew")
	pin    = flag.Bool("pin", false, "add the present prompts and tools' schemas to the exported sessions that are replayed")

	notInAName = regexp.MustCompile(`[^\w.-]+`)
)

// Tape returns the tape in testdata that has the test's name.
func Tape(t testing.TB) *tape.Tape {
	t.Helper()
	return TapeAt(t, filepath.Join("testdata", notInAName.ReplaceAllString(t.Name(), "_")+".jsonl"))
}

// TapeAt is [Tape] for a file of your choice. A test that fails while recording leaves the file as it was.
func TapeAt(t testing.TB, path string) *tape.Tape {
	t.Helper()
	if *record {
		recorded := tape.Record()
		t.Cleanup(func() { save(t, recorded, path) })
		return recorded
	}
	return replay(t, load(t, path, "record it with: go test -run '^"+t.Name()+"$' -record"), path)
}

// Session is a conversation that "agenc eval export" has taken from production.
type Session struct {
	*tape.Tape
	t     testing.TB
	trace *trajectory.Trace
}

// Exported returns the tape of such a file. It is never recorded anew. It lacks
// the system prompt and the tools' schemas, until "go test -pin" adds them.
func Exported(t testing.TB, path string) Session {
	t.Helper()
	trace := load(t, path, "export it with: agenc eval export SESSION")
	return Session{replay(t, trace, path), t, trace}
}

// Play repeats the conversation on the agent that has the tape, with its approvals.
func (s Session) Play() trajectory.Outcome {
	s.t.Helper()
	again, err := s.Tape.Play(s.t.Context(), s.trace)
	if err != nil {
		if !errors.Is(s.Err(), err) { // or it is reported when the test ends
			s.t.Error(err)
		}
		s.t.FailNow()
	}
	return again.ReplayLeniently()
}

func load(t testing.TB, path, mend string) *trajectory.Trace {
	t.Helper()
	trace, err := trajectory.Load(path)
	if errors.Is(err, fs.ErrNotExist) {
		t.Fatalf("there is no %s: %s", path, mend)
	} else if err != nil {
		t.Fatal(err)
	}
	return trace
}

func replay(t testing.TB, trace *trajectory.Trace, path string) *tape.Tape {
	t.Helper()
	played := tape.Replay(trace)
	t.Cleanup(func() {
		t.Helper()
		if err := played.Err(); err != nil && !t.Skipped() {
			t.Errorf("%s: %v\nIf that is intended, record it again with -record.", path, err)
		} else if *pin {
			save(t, played, path)
		}
	})
	return played
}

func save(t testing.TB, recorded *tape.Tape, path string) {
	if t.Failed() || t.Skipped() {
		return
	}
	trace := recorded.Trace()
	if trace.ID == "" {
		trace.ID = t.Name()
	}
	if err := trace.Save(path); err != nil {
		t.Error(err)
	}
}

// Run runs a suite, and fails a subtest for each case with a trial that does not pass.
func Run(t *testing.T, suite eval.Suite, subject eval.Subject) *eval.Report {
	t.Helper()
	report, err := suite.Run(t.Context(), subject)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range report.Cases {
		t.Run(c.ID, func(t *testing.T) {
			for _, trial := range c.Trials {
				if !trial.Passed {
					t.Errorf("seed %d: %s\nThe answer was: %s", trial.Seed, trial.Why(), trial.Answer)
				}
			}
		})
	}
	return report
}
