//go:build unix

package guest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const pingEvery = 15 * time.Second

// stream sends the exits after Last-Event-ID, and then each as it comes.
func (ps *processes) stream(w http.ResponseWriter, r *http.Request) {
	seen, _ := strconv.ParseInt(r.Header.Get("Last-Event-ID"), 10, 64) // without one, all
	w.Header().Set("Content-Type", "text/event-stream")
	for {
		exits, changed := ps.exitsAfter(seen)
		for _, exit := range exits {
			data, _ := json.Marshal(exit) // strings and a number
			fmt.Fprintf(w, "id: %d\nevent: %s\ndata: %s\n\n", exit.Seq, wire.ExitEvent, data)
			seen = exit.Seq
		}
		if http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case <-changed:
		case <-time.After(pingEvery):
			fmt.Fprint(w, ": ping\n\n")
		case <-r.Context().Done():
			return
		}
	}
}

func (ps *processes) exitsAfter(seq int64) (exits []wire.Exit, changed <-chan struct{}) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, p := range ps.all {
		if p.Seq > seq {
			exits = append(exits, p.Exit)
		}
	}
	slices.SortFunc(exits, func(a, b wire.Exit) int { return cmp.Compare(a.Seq, b.Seq) })
	return exits, ps.changed
}
