// Package bridgetest shows the bridges at work, against other people's code wherever that runs here.
package bridgetest

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/kernel/gateway"
	agenc "github.com/agenc-go/agenc/runtime"
)

const (
	secret         = "a secret of thirty-two characters or more"
	patience, tick = 30 * time.Second, 20 * time.Millisecond
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func failure[T any](_ T, err error) error { return err }

// obliging makes a call for each line "call NAME ARGUMENTS", one after another, and then repeats what it heard last.
func obliging() *coretest.Model {
	return coretest.Respond(func(req *model.Request) coretest.Reply {
		if lines, step := strings.Split(coretest.Prompt(req), "\n"), coretest.Step(req); step < len(lines) {
			if words := strings.SplitN(lines[step], " ", 3); len(words) == 3 && words[0] == "call" {
				return coretest.Call(words[1], words[2])
			}
		}
		return coretest.Say("I heard: " + req.Messages[len(req.Messages)-1].Text)
	})
}

// site is an agent behind its gateway, whose Store outlives its restarts. Its tool "refund" needs approval.
type site struct {
	*testing.T
	*agenc.Agent
	url     string
	db      store.Store
	model   *coretest.Model
	modules func() []module.Module
	adjust  func(*agenc.AgentBuilder)
	refunds atomic.Int32
}

func newSite(t *testing.T, modules func() []module.Module) *site {
	return &site{T: t, db: memstore.New(), model: obliging(), modules: modules}
}

type order struct {
	Order string `json:"order"`
}

func (s *site) start() *site {
	if s.Agent != nil {
		require.NoError(s, s.Close(s.Context()))
	}
	gw := gateway.New(gateway.Config{Listen: "127.0.0.1:0", Secret: secret, MessageBytes: 1 << 20})
	b := agenc.NewAgentBuilder("shop").Model(s.model).Store(store.Borrow(s.db)).Workers(agenc.WorkerConfig{Poll: tick}).Use(gw).Use(s.modules()...).Tools(
		agenc.NewTool("look_up", "Look an order up.", func(_ context.Context, in order) (string, error) { return in.Order + " has shipped", nil }).ReadOnly(),
		agenc.NewTool("refund", "Refund an order.", func(_ context.Context, in order) (string, error) {
			s.refunds.Add(1)
			return in.Order + " is refunded", nil
		}).NeedsApproval())
	if s.adjust != nil {
		s.adjust(b)
	}
	agent, err := b.Build(s.Context())
	require.NoError(s, err)
	s.Cleanup(func() { require.NoError(s, agent.Close(context.Background())) })
	s.Agent, s.url = agent, "http://"+gw.Addr()
	return s
}

// tokenFor takes "NAME" or "TENANT/NAME".
func tokenFor(who string, roles ...string) string {
	login := gateway.Login{Caller: agenc.Caller{ID: who, Roles: roles}}
	if tenant, name, ok := strings.Cut(who, "/"); ok {
		login.Tenant, login.Caller.ID = tenant, name
	}
	return must(gateway.Sign(secret, login))
}

type reply struct {
	status int
	header http.Header
	body   string
}

// request takes headers in pairs.
func request(t *testing.T, method, url, body string, headers ...string) reply {
	r := must(http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body)))
	for i := 0; i < len(headers); i += 2 {
		r.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(r)
	require.NoError(t, err)
	defer response.Body.Close()
	return reply{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

func (s *site) post(who, path, body string, headers ...string) reply {
	return request(s.T, http.MethodPost, s.url+path, body, append(headers, "Authorization", "Bearer "+tokenFor(who))...)
}

func (s *site) panel(name string) string {
	return request(s.T, http.MethodGet, s.url+"/v1/panels/"+name, "", "Authorization", "Bearer "+tokenFor("op", "admin")).body
}

// outside prepares one of the scripts that use other people's packages.
func outside(t *testing.T, script string, args ...string) *exec.Cmd {
	t.Helper()
	program := "bridges-python"
	if strings.HasSuffix(script, ".cjs") {
		program = "bridges-node"
	}
	path, err := exec.LookPath(program)
	if err != nil && os.Getenv("CI") == "" {
		t.Skip("the official packages are needed: run .ci/install bridge-peers, and test through make")
	}
	require.NoError(t, err)
	cmd := exec.CommandContext(t.Context(), path, append([]string{"testdata/" + script}, args...)...)
	cmd.Env, cmd.Stderr = append(os.Environ(), "PYTHONWARNINGS=ignore"), os.Stderr
	return cmd
}

func outputOf(t *testing.T, cmd *exec.Cmd) []string {
	t.Helper()
	out, err := cmd.Output()
	require.NoError(t, err, string(out))
	return strings.Split(strings.TrimSpace(string(out)), "\n")
}

// serving starts a script that prints its URL, and serves until the test ends.
func serving(t *testing.T, cmd *exec.Cmd) (url string) {
	out := must(cmd.StdoutPipe())
	require.NoError(t, cmd.Start())
	t.Cleanup(func() { _ = cmd.Wait() }) // it is killed with the test's context
	url, err := bufio.NewReader(out).ReadString('\n')
	require.NoError(t, err)
	return strings.TrimSpace(url)
}
