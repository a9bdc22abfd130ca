package evidence_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"

	"github.com/agenc-go/agenc/eval/evidence"
	"github.com/agenc-go/agenc/eval/trajectory"
)

func Example() {
	session := &trajectory.Trace{Header: trajectory.Header{ID: "support-17", Owner: "ann@example.com"}}
	session.Add(trajectory.Event{Type: trajectory.Message, Payload: trajectory.Payload{Text: "Write to ann@example.com."}})
	parent, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	dir := filepath.Join(parent, "pack")

	written, err := evidence.OfRun(session).Write(dir, &evidence.Seal{})
	if err != nil {
		panic(err)
	}
	verified, err := evidence.Verify(os.DirFS(dir))
	fmt.Println(verified.Hash == written.Hash, err)

	path := filepath.Join(dir, "events.jsonl")
	events, _ := os.ReadFile(path)
	fmt.Println("names the owner:", bytes.Contains(events, []byte("ann@")))
	if err := os.WriteFile(path, bytes.Replace(events, []byte("Write"), []byte("Wrote"), 1), 0o600); err != nil {
		panic(err)
	}
	_, err = evidence.Verify(os.DirFS(dir))
	fmt.Println(err)
	_ = os.RemoveAll(parent)
	// Output:
	// true <nil>
	// names the owner: false
	// events.jsonl has been changed
}
