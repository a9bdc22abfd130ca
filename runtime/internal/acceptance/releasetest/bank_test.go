//go:build linux

package releasetest

import (
	"net/http"
	"strconv"
	"sync"
	"sync/atomic"
	"time"
)

// bank counts effects, and drops no duplicate.
type bank struct {
	url string
	// stalls has it charge, and never answer.
	stalls atomic.Bool

	mu      sync.Mutex
	charges map[string]int  // by order
	calls   map[string]bool // by key
	dead    map[string]bool // by process
}

func newBank() *bank {
	return &bank{charges: map[string]int{}, calls: map[string]bool{}, dead: map[string]bool{}}
}

func (b *bank) ServeHTTP(_ http.ResponseWriter, r *http.Request) {
	order, stalls := r.PathValue("order"), b.stalls.Load()
	b.mu.Lock()
	lost := b.dead[r.Header.Get("Process")]
	if !lost {
		b.charges[order]++
		b.calls[r.Header.Get("Call")] = true
	}
	b.mu.Unlock()
	if lost || stalls {
		<-r.Context().Done()
	}
	time.Sleep(20 * time.Millisecond) // so that kills often fall between an effect and its answer
}

// cutOff loses what is still on its way from a process, so that [bank.sawCall] is final once that has died.
func (b *bank) cutOff(pid int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.dead[strconv.Itoa(pid)] = true
}

func (b *bank) charged(order string) int {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.charges[order]
}

func (b *bank) sawCall(key string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.calls[key]
}
