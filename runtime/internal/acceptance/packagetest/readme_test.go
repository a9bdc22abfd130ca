//go:build unix

package packagetest

import (
	"regexp"
	"slices"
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

// Git sees none of the user's settings or repositories, and can reach nothing but files.
var git = []string{"GIT_CONFIG_GLOBAL=/dev/null", "GIT_CONFIG_NOSYSTEM=1", "GIT_ALLOW_PROTOCOL=file"}

func cloneCheckout(t *testing.T) folder {
	clone := copyCheckout(t)
	clone.env = append([]string{"GIT_DIR=.git", "GIT_INDEX_FILE=.git/index"}, git...)
	clone.run("git", "init", "--initial-branch=main")
	clone.run("git", "add", ".")
	clone.run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "--message=Copy the working tree")
	return clone
}

// Both the program and the commands that fetch its library are the README's own.
func TestOutsideProgram(t *testing.T) {
	t.Parallel()
	clone, dist := cloneCheckout(t), t.TempDir()
	release := func(version string) (string, error) {
		return clone.try("env", "GOWORK=off", "go", "run", ".ci/dist.go", dist, version)
	}
	said, err := release("v0.1.0")
	require.NoError(t, err, said)
	clone.add("core/doc.go", "// More.\n")
	said, _ = release("v0.1.0")
	assert.Contains(t, said, "choose a new version")

	t.Run("from a clone", func(t *testing.T) {
		t.Parallel()
		outside(t, "CLONE="+clone.dir, readmeBlock(t, "@main"))
	})
	t.Run("from dist", func(t *testing.T) {
		t.Parallel()
		// With -n, Go fetches and loads all that the binary needs, and leaves out the minutes of compiling. "make dist" does those.
		outside(t, "DIST="+dist, strings.Replace(readmeBlock(t, "$DIST"), "go install", "go install -n", 1))
	})
}

var supportModel = coretest.Respond(func(req *model.Request) coretest.Reply {
	cents := map[string]string{"Refund order 7": "900", "Refund order 8": "9000"}[coretest.Prompt(req)]
	switch {
	case strings.Contains(coretest.Prompt(req), "urgent"): // in the answer's schema
		return coretest.Say(`{"urgent":true}`)
	case cents == "":
		return coretest.Say("Hello.")
	case coretest.Step(req) == 0:
		return coretest.Call("refund", `{"order":"A","cents":`+cents+`}`)
	}
	return coretest.Say(req.Messages[len(req.Messages)-1].Text)
})

const designSays = `Hello.
accepted replied tool_started tool_finished replied ended 
paused for refund
recovered 0
{"cents":9000,"keyed":true}
decided again: true
urgent: true
`

func outside(t *testing.T, source, fetch string) {
	// The program's module cache is its own, so that the copy stays out of the user's, and is filled from theirs.
	setting := func(name string) string { return strings.TrimSpace(folder{t: t}.run("go", "env", name)) }
	program := folder{t, t.TempDir(), slices.Concat(git, []string{
		"CGO_ENABLED=1", "CGO_CFLAGS=-O0", // optimising SQLite takes a minute
		source, "GOWORK=off", "GOPRIVATE=", "GOSUMDB=off", "GOFLAGS=-modcacherw -trimpath", "GOBIN=" + t.TempDir(),
		"GOMODCACHE=" + t.TempDir(), "GOPROXY=file://" + setting("GOMODCACHE") + "/cache/download," + setting("GOPROXY"),
	})}
	program.add("main.go", readmeBlock(t, "func main()"))
	program.add("design/main.go", read(t, "runtime/internal/acceptance/packagetest/testdata/design/main.go"))
	program.run("go", "mod", "init", "example.com/outside")
	program.run("sh", "-ec", fetch)
	program.run("go", "build", "-o", "outside")

	url := chatserver.Start(t, coretest.Respond(func(req *model.Request) coretest.Reply {
		if coretest.Step(req) == 0 {
			return coretest.Call("track", `{"id":9007199254740993}`)
		}
		return coretest.Say("The tool says: " + req.Messages[len(req.Messages)-1].Text)
	}))
	answer := program.run("env", "MODEL_URL="+url, "MODEL_KEY="+chatserver.Key, "MODEL_NAME="+chatserver.Model, "./outside")
	assert.Equal(t, "The tool says: Order 9007199254740993 is in Lyon.\n", answer)

	assert.Equal(t, designSays, program.run("go", "run", "./design", chatserver.Start(t, supportModel), chatserver.Key, chatserver.Model))

	linked := func(packages string) string { return program.run("go", "list", "-deps", packages) }
	require.Contains(t, linked("."), project+"/engine\n")
	assert.NotContains(t, linked("."), "sqlite")
	assert.NotRegexp(t, "redis|cobra|anthropic|telemetry|charm|huma|websocket|prometheus|solana|gagliardetto|temporal|chromedp|moby|a2a|"+
		"agenc/(protocol|channels|voice|social|marketplace|team|bridges|desktop|eval|kernel/chat)", linked("./..."))
}
