// Package clip bounds the output of commands.
package clip

import (
	"encoding/json"
	"strings"
)

// Limit is the most that is kept of a stream.
const Limit = 100 << 10

// Buffer keeps the beginning of what is written to it.
type Buffer struct {
	kept []byte
	Cut  bool
}

func (b *Buffer) Write(p []byte) (int, error) {
	room := Limit - len(b.kept)
	b.Cut = b.Cut || len(p) > room
	b.kept = append(b.kept, p[:min(len(p), room)]...)
	return len(p), nil
}

func (b *Buffer) String() string { return strings.ToValidUTF8(string(b.kept), "\uFFFD") }

// Outcome is how a command ended. What matters most is first, since the agent cuts a long result's end.
type Outcome struct {
	ExitCode  int    `json:"exitCode"`
	TimedOut  bool   `json:"timedOut,omitempty"`
	Truncated bool   `json:"truncated,omitempty"`
	Stderr    string `json:"stderr,omitempty"`
	Stdout    string `json:"stdout"`
}

// Report puts a command's exit code and streams together.
func Report(exit int, stdout, stderr *Buffer, timedOut bool) Outcome {
	return Outcome{exit, timedOut, stdout.Cut || stderr.Cut, stderr.String(), stdout.String()}
}

// JSON spells a result for a model, which reads < and & better unescaped.
func JSON[T any](result T) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(result)
	return strings.TrimSuffix(text.String(), "\n"), err
}
