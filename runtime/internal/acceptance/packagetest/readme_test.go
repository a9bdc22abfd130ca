//go:build unix

package packagetest

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/runtime/internal/acceptance/clitest/chatserver"
)

// readmeBlock returns the README's block of code that holds text.
func readmeBlock(t *testing.T, text string) string {
	t.Helper()
	for _, block := range regexp.MustCompile("(?s)```\\w+\n(.*?)```").FindAllStringSubmatch(read(t, "README.md"), -1) {
		if strings.Contains(block[1], text) {
			return block[1]
		}
	}
	t.Fatalf("no block of code in the README holds %q", text)
	return ""
}

// Both the program and the commands that fetch its library are the README's own.
func TestOutsideProgram(t *testing.T) {
	t.Parallel()
	// Git sees none of the user's settings or repositories, and can reach nothing but files.
	git := []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}
	clone := copyCheckout(t)
	clone.env = append([]string{"GIT_DIR=.git", "GIT_INDEX_FILE=.git/index"}, git...)
	clone.run("git", "init", "--initial-branch=main")
	clone.run("git", "add", ".")
	clone.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Copy the working tree")

	// The program's module cache is its own, so that the copy stays out of the user's, and is filled from theirs.
	setting := func(name string) string { return strings.TrimSpace(folder{t: t}.run("go", "env", name)) }
	program := folder{t, t.TempDir(), append(git,
		"CLONE="+clone.dir, "CGO_ENABLED=0", "GOWORK=off", "GOPRIVATE=", "GOSUMDB=off", "GOFLAGS=-modcacherw -trimpath",
		"GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+setting("GOMODCACHE")+"/cache/download,"+setting("GOPROXY"),
	)}
	program.add("main.go", readmeBlock(t, "func main()"))
	program.run("go", "mod", "init", "example.com/outside")
	program.run("sh", "-ec", readmeBlock(t, "go get"))
	program.run("go", "build", "-o", "outside")

	t.Run("runs a typed tool", func(t *testing.T) {
		program.t = t
		url := chatserver.Start(t, coretest.Respond(func(req *model.Request) coretest.Reply {
			if coretest.Step(req) == 0 {
				return coretest.Call("track", `{"id":9007199254740993}`)
			}
			return coretest.Say("The tool says: " + req.Messages[len(req.Messages)-1].Text)
		}))

		answer := program.run("env", "MODEL_URL="+url, "MODEL_KEY="+chatserver.Key, "MODEL_NAME="+chatserver.Model, "./outside")

		assert.Equal(t, "The tool says: Order 9007199254740993 is in Lyon.\n", answer)
	})

	t.Run("links only what it imports", func(t *testing.T) {
		program.t = t
		// With cgo on, so that nothing hides behind a build tag.
		linked := program.run("env", "CGO_ENABLED=1", "go", "list", "-deps")

		require.Contains(t, linked, project+"/engine\n")
		assert.NotRegexp(t, "sqlite|redis|cobra|anthropic|telemetry|charm|huma|websocket|prometheus|solana|gagliardetto|agenc/protocol|temporal|agenc/channels|agenc/voice|agenc/social|agenc/marketplace|agenc/team|agenc/bridges|a2a", linked)
	})
}
