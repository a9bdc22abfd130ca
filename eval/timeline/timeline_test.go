package timeline_test

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/eval/timeline"
)

const task, other, ann, bob = "Task1111111111111111111111111111111", "Task2222222222222222222222222222222", "Ann11111111111111111111111111111111", "Bob11111111111111111111111111111111"

type source struct {
	chain.Events
	events []chain.Event
}

func (s source) Past(_ context.Context, after chain.Position) iter.Seq2[chain.Event, error] {
	return func(yield func(chain.Event, error) bool) {
		for _, e := range s.events[slices.IndexFunc(s.events, func(e chain.Event) bool { return e.Position == after })+1:] {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// history has two transactions to a slot, whose signatures sort the other way, and a slot to the hour.
func history() (s source) {
	by := func(who string) string { return `{"worker":"` + who + `"}` }
	for i, e := range [][3]string{
		{"TaskCreated", task, `{"task_type":1}`}, {"TaskClaimed", task, by(ann)}, {"TaskCompleted", task, by(ann)}, {"TaskClaimed", task, by(bob)},
		{"TaskCompleted", task, by(bob)}, {"TaskCompleted", task, by(ann)}, {"", "", "null"}, {"TaskClaimed", other, "{"},
		{"TaskClaimed", other, by(bob)}, {"DisputeInitiated", other, "{}"}, {"DisputeResolved", other, "{}"}, {"BondRefunded", other, "{}"},
	} {
		s.events = append(s.events, chain.Event{
			Position: chain.Position{Slot: uint64(1 + i/2), Signature: fmt.Sprint(99 - i)}, Order: i % 2, Time: time.Date(1999, 12, 31, 18+i/2, 0, 0, 0, time.UTC),
			Name: e[0], Task: chain.Address(e[1]), Data: []byte(e[2]),
		})
	}
	return s
}

func types(t *testing.T, of *timeline.Timeline, terms string) string {
	q, err := timeline.ParseQuery(terms)
	require.NoError(t, err)
	var found []string
	for e, err := range of.Query(t.Context(), q) {
		require.NoError(t, err)
		found = append(found, e.Type)
	}
	return strings.Join(found, " ")
}

func filled(t *testing.T) *timeline.Timeline {
	line := timeline.Open(memstore.New(), "t/")
	early, err := line.Backfill(t.Context(), history(), 2)
	require.NoError(t, err)
	rest, err := line.Backfill(t.Context(), history(), 0)
	require.NoError(t, err)
	require.Equal(t, []timeline.Counts{{New: 4}, {New: 8, Unknown: 1, Malformed: 1, Anomalies: 1}}, []timeline.Counts{early, rest})
	return line
}

func TestTheOrderIsTheChainsWhateverTheArrival(t *testing.T) {
	want, random := types(t, filled(t), ""), rand.New(rand.NewPCG(1, 2))
	assert.Equal(t, "discovered claimed completed claimed completed completed unknown malformed claimed dispute:initiated dispute:resolved bond:refunded", want)
	for range 20 {
		line, events := timeline.Open(memstore.New(), "t/"), slices.Repeat(history().events, 2)
		random.Shuffle(len(events), func(i, j int) { events[i], events[j] = events[j], events[i] })
		for some := range slices.Chunk(events, 5) {
			_, err := line.Ingest(t.Context(), some...)
			require.NoError(t, err)
		}
		assert.Equal(t, want, types(t, line, ""))
	}
}

func TestQueries(t *testing.T) {
	line := filled(t)
	for terms, want := range map[string]string{
		"taskPda=" + task + " actorPubkey=" + bob:               "claimed completed",
		"walletSet=" + ann + "," + bob + " eventType=claimed":   "claimed claimed claimed",
		"severity=error anomalyCodes=transition_invalid":        "completed",
		"slotRange=4-5 offset=1 limit=2":                        "malformed claimed",
		"slotRange=6-":                                          "dispute:resolved bond:refunded",
		"since=1999-12-31T19:00:00Z until=1999-12-31T20:00:00Z": "completed claimed",
	} {
		assert.Equal(t, want, types(t, line, terms), terms)
	}
	for _, terms := range []string{"task=" + task, "taskPda=0", "severity=grave", "slotRange=5-4", "slotRange=0", "limit=-1", "eventType", "limit=1 limit=2"} {
		_, err := timeline.ParseQuery(terms)
		assert.Error(t, err, terms)
	}
}

func TestRetentionKeepsTheNewest(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const last = "claimed dispute:initiated dispute:resolved bond:refunded"
		for want, r := range map[string]timeline.Retention{
			last:                {Age: 150 * time.Minute},
			"malformed " + last: {Events: 5, CompactAfter: time.Minute},
			"completed unknown dispute:resolved bond:refunded": {PerTask: 1},
		} {
			line := filled(t)
			_, err := line.Prune(t.Context(), r)
			require.NoError(t, err)
			assert.Equal(t, want, types(t, line, ""))
			if r.CompactAfter > 0 {
				for e := range line.Query(t.Context(), timeline.Query{Actor: bob}) {
					assert.JSONEq(t, "null", string(e.Data))
				}
			}
		}
	})
}

func FuzzQueryAndProjection(f *testing.F) {
	f.Add("slotRange=1-2 walletSet="+ann, `{"worker":"`+ann+`","task_type":1}`)
	f.Fuzz(func(t *testing.T, terms, data string) {
		line := timeline.Open(memstore.New(), "t/")
		_, err := line.Ingest(t.Context(), chain.Event{Position: chain.Position{Slot: 1}, Name: "TaskClaimed", Task: task, Data: []byte(data)})
		require.NoError(t, err)
		assert.NotEmpty(t, types(t, line, ""))
		if _, err := timeline.ParseQuery(terms); err == nil {
			types(t, line, terms)
		}
	})
}

func TestAStepThroughAnotherProgramRaisesNoFalseAlarm(t *testing.T) {
	var s source
	for i, e := range [][2]string{{"TaskCreated", task}, {"TaskClaimed", ""}, {"TaskCompleted", task}} {
		s.events = append(s.events, chain.Event{Position: chain.Position{Slot: uint64(i + 1), Signature: fmt.Sprint(i)}, Name: e[0], Task: chain.Address(e[1]), Data: []byte(`{"task_id":"07"}`)})
	}
	counts, err := timeline.Open(memstore.New(), "t/").Backfill(t.Context(), s, 0)
	require.NoError(t, err)
	assert.Equal(t, timeline.Counts{New: 3, Malformed: 1}, counts)
}
