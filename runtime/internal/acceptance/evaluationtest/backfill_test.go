//go:build linux

package evaluationtest

import (
	"context"
	"crypto/sha256"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/eval/timeline"
	"github.com/agenc-go/agenc/memory/sqlite"
)

// busyChain makes its events as they are read: each task is created, claimed and completed, with 50 in hand at a time.
type busyChain struct {
	chain.Events
	events int
}

func (b busyChain) Past(_ context.Context, after chain.Position) iter.Seq2[chain.Event, error] {
	key := func(n int) string { return chain.Hash(sha256.Sum256([]byte(strconv.Itoa(n)))).String() }
	return func(yield func(chain.Event, error) bool) {
		for i := int(after.Slot); i < b.events; i++ {
			task := key(i/150*50 + i%50)
			e := chain.Event{
				Position: chain.Position{Slot: uint64(i + 1), Signature: key(-i) + "000000000000000000000000"}, Task: chain.Address(task[:44]), Time: time.Unix(int64(i), 0),
				Name: []string{"TaskCreated", "TaskClaimed", "TaskCompleted"}[i%150/50],
				Data: fmt.Appendf(nil, `{"task_id":%q,"worker":"Worker11111111111111111111111111111111111111","proof_hash":%[1]q,"reward_paid":"1000"}`, task),
			}
			if !yield(e, nil) {
				return
			}
		}
	}
}

// BenchmarkBackfill fills a SQLite file in a process of its own for each size, so that the peak of memory is that size's.
func BenchmarkBackfill(b *testing.B) {
	if events, _ := strconv.Atoi(os.Getenv("BACKFILL_EVENTS")); events > 0 {
		db := must(sqlite.File(filepath.Join(b.TempDir(), "timeline.db")).Open(b.Context()))
		defer db.Close()
		require.Equal(b, timeline.Counts{New: events}, must(timeline.Open(db, "t/").Backfill(b.Context(), busyChain{events: events}, 0)))
		return
	}
	measure := func(events int) (seconds, peakMiB float64) {
		child := exec.Command(os.Args[0], "-test.run=^$", "-test.bench=BenchmarkBackfill", "-test.benchtime=1x")
		child.Env = append(os.Environ(), fmt.Sprint("BACKFILL_EVENTS=", events))
		began := time.Now()
		said, err := child.CombinedOutput()
		require.NoError(b, err, "%s", said)
		return time.Since(began).Seconds(), float64(child.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	for b.Loop() {
		idle, _ := measure(1)
		var few float64
		for range 5 { // one is too short to be steady
			seconds, _ := measure(10_000)
			few += seconds / 5
		}
		many, peak := measure(100_000)
		b.ReportMetric((many-idle)/(few-idle), "100k/10k")
		b.ReportMetric(100_000/(many-idle), "events/s")
		b.ReportMetric(peak, "peak-MiB")
	}
}
