//go:build unix

package costtest

import (
	"context"
	"path/filepath"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/memory/sqlite"
)

const samples = 7

func median(values []float64) float64 { return slices.Sorted(slices.Values(values))[len(values)/2] }

// spend returns the CPU time and the bytes allocated for each of so many calls of f.
func spend(b *testing.B, times int, f func()) (cpu, bytes float64) {
	read := func() (cpu, bytes float64) {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		return float64(usage.Utime.Nano() + usage.Stime.Nano()), float64(stats.TotalAlloc)
	}
	runtime.GC()
	cpuBefore, bytesBefore := read()
	for range times {
		f()
	}
	cpu, bytes = read()
	return (cpu - cpuBefore) / float64(times), (bytes - bytesBefore) / float64(times)
}

// sessions is n turns of three calls, which are all under way before any goes on.
func sessions(tb testing.TB, n int) func() {
	var begun sync.WaitGroup
	add := adder(3)
	agent := build(tb, calculator(model.Func(func(ctx context.Context, req *model.Request, emit func(model.Delta)) (*model.Response, error) {
		if len(req.Messages) == 1 {
			begun.Done()
			begun.Wait()
		}
		return add(ctx, req, emit)
	})))
	return func() {
		begun.Add(n)
		var turns sync.WaitGroup
		for range n {
			turns.Go(func() { turn(tb, agent, 3) })
		}
		turns.Wait()
	}
}

// BenchmarkTenfold reports what ten times the work costs, as a ratio of medians.
func BenchmarkTenfold(b *testing.B) {
	for _, c := range []struct {
		name        string
		work        workload
		size, times int
	}{{"rounds", rounds, 10, 200}, {"history", history, 1000, 20}, {"sessions", sessions, 200, 3}} {
		b.Run(c.name, func(b *testing.B) { compareTenfold(b, c.work, c.size, c.times) })
	}
}

func compareTenfold(b *testing.B, work workload, size, times int) {
	small, large := work(b, size), work(b, 10*size)
	var cpu, memory []float64
	for b.Loop() {
		for range samples {
			smallCPU, smallBytes := spend(b, 10*times, small)
			largeCPU, largeBytes := spend(b, times, large)
			cpu, memory = append(cpu, largeCPU/smallCPU), append(memory, largeBytes/smallBytes)
		}
	}
	b.ReportMetric(median(cpu), "cpu-ratio")
	b.ReportMetric(median(memory), "memory-ratio")
}

// BenchmarkGroupedCommits compares the durable steps a second of 64 runs at once on SQLite with those of one.
func BenchmarkGroupedCommits(b *testing.B) {
	const calls, turns = 10, 128
	agent := build(b, calculator(adder(calls)).Store(sqlite.File(filepath.Join(b.TempDir(), "agent.db"))))
	rate := func(callers int) float64 {
		var taken atomic.Int64
		var wg sync.WaitGroup
		began := time.Now()
		for range callers {
			wg.Go(func() {
				for taken.Add(1) <= turns {
					turn(b, agent, calls)
				}
			})
		}
		wg.Wait()
		return turns * (calls + 1) / time.Since(began).Seconds()
	}
	var alone, together []float64
	for b.Loop() {
		for range samples {
			alone, together = append(alone, rate(1)), append(together, rate(64))
		}
	}
	b.ReportMetric(median(alone), "steps/s-alone")
	b.ReportMetric(median(together)/median(alone), "ratio")
}
