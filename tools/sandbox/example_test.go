//go:build unix

package sandbox_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/agenc-go/agenc/tools/sandbox"
)

// In the mode ReadOnly a command cannot write in its workspace. On a machine without a sandbox it does not start.
func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	workspace := filepath.Join(dir, "workspace")
	if err := os.Mkdir(workspace, 0o700); err != nil {
		panic(err)
	}

	for _, mode := range []sandbox.Mode{sandbox.ReadOnly, sandbox.Off} {
		cmd := exec.Command("touch", filepath.Join(workspace, "new"))
		err := sandbox.New(workspace, sandbox.Config{Mode: mode, Scratch: filepath.Join(dir, "scratch")}).Start(cmd)
		if err == nil {
			err = cmd.Wait()
		}
		fmt.Printf("%s: written: %v\n", mode, err == nil)
	}
	// Output:
	// read-only: written: false
	// off: written: true
}
