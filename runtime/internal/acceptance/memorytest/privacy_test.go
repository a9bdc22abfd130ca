package memorytest

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/recall"
	agenc "github.com/agenc-go/agenc/runtime"
)

// The names differ in ways that a careless key would lose. The empty person is anonymous.
var (
	tenants  = []string{"default", "a", "a/people"}
	persons  = []string{"", "ann", "Ann", "ann/", "ann%2F"}
	sessions = []string{"ann", "ann/1", "1", "2", "3", "4"}
)

var secrets = regexp.MustCompile(`secret\d+`)

// utterance is a message with a secret that occurs in no other.
type utterance struct {
	tenant, session, person string
	group                   bool
}

type world struct {
	said     sync.Map // each secret's utterance
	spoke    sync.Map // the set of utterances
	count    int
	recalled atomic.Int64 // secrets that crossed from one session to another
}

// mayReach is the rule: a secret stays in its session, or goes from its person
// in private to that person in private. What an anonymous caller, such as the
// program, says in a person's session may be in that person's summary of it.
func (w *world) mayReach(u, to utterance) bool {
	_, heard := w.spoke.Load(utterance{u.tenant, u.session, to.person, false})
	private := to.person != "" && !u.group && !to.group
	return u.tenant == to.tenant && (u.session == to.session || private && (u.person == to.person || u.person == "" && heard))
}

// judge is a model that checks each prompt. Its summaries and facts repeat every secret in the transcript.
func (w *world) judge(t *testing.T) model.Model {
	lookUp := func(secret string) utterance {
		u, _ := w.said.Load(secret)
		return u.(utterance)
	}
	return coretest.Respond(func(req *model.Request) coretest.Reply {
		message := coretest.Prompt(req)
		own := secrets.FindAllString(message, -1)
		switch {
		case req.Options.Format != nil:
			return coretest.Say(fmt.Sprintf(`{"facts":[{"text":"The password is %s."}]}`, strings.Join(own, " ")))
		case !strings.HasPrefix(message, "My password"):
			return coretest.Say("The password was " + strings.Join(own, " "))
		}
		to := lookUp(own[0])
		for _, secret := range secrets.FindAllString(shown(req), -1) {
			u := lookUp(secret)
			assert.True(t, w.mayReach(u, to), "%s, of %+v, reached %+v", secret, u, to)
			if u.session != to.session {
				w.recalled.Add(1)
			}
		}
		return coretest.Say("Noted.")
	})
}

func (w *world) act(t *testing.T, r *rand.Rand, agent *agenc.Agent, mem *recall.Memory) error {
	pick := func(from []string) string { return from[r.IntN(len(from))] }
	u := utterance{pick(tenants), pick(sessions), pick(persons), r.IntN(8) == 0}
	if r.IntN(3) > 0 { // most talk is in a session of one's own
		u.session += " of " + u.person
	}
	ctx, chat := t.Context(), agent.Tenant(u.tenant).Session(u.session)
	switch r.IntN(24) {
	case 0, 1:
		return chat.Reset(ctx)
	case 2:
		_, err := chat.Compact(ctx)
		return err
	case 3:
		return chat.Forget(ctx)
	case 4:
		return mem.ForgetPerson(ctx, u.tenant, pick(persons[1:]))
	case 5, 6, 7, 8:
		return mem.Flush(ctx)
	}
	w.count++
	secret := fmt.Sprint("secret", w.count)
	w.spoke.Store(u, true)
	w.said.Store(secret, u)
	opts := []agenc.RunOption{from(u.person)}
	if u.group {
		opts = append(opts, agenc.InGroup())
	}
	_, err := chat.Run(ctx, "My password is "+secret, opts...)
	return err
}

func TestNobodysMemoryReachesAnothersPrompt(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			var w world
			db, r := memstore.New(), rand.New(rand.NewPCG(seed, 0))
			memories := []*recall.Memory{recall.New(recall.Config{}), recall.New(recall.Config{})}
			var replicas []*agenc.Agent
			for _, mem := range memories {
				replicas = append(replicas, build(t, builder().Model(w.judge(t)).Store(store.Borrow(db)).Use(mem)))
			}
			for range 500 {
				i := r.IntN(len(replicas))
				require.NoError(t, w.act(t, r, replicas[i], memories[i]))
			}
			require.Greater(t, w.recalled.Load(), int64(100), "too little was recalled to show anything")
		})
	}
}
