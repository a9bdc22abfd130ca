//go:build linux

package releasetest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
)

// vitals are how much a process holds.
type vitals struct{ HeapMiB, ResidentMiB, PeakMiB, Goroutines, Files float64 }

// probe is the module that tells a daemon's vitals.
type probe struct{}

func (probe) Manifest() module.Manifest { return module.Manifest{Name: "probe"} }

func (probe) Register(_ context.Context, host module.Host) error {
	return gateway.Frames.Add(host, gateway.Answer("probe.vitals", "", func(context.Context, gateway.Login, struct{}) (vitals, error) {
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		files, err := os.ReadDir("/proc/self/fd")
		status, lost := os.ReadFile("/proc/self/status")
		mebibytes := func(name string) (kibibytes float64) {
			_, value, _ := strings.Cut(string(status), name+":")
			_, _ = fmt.Sscan(value, &kibibytes) // zero is noticed
			return kibibytes / 1024
		}
		return vitals{
			HeapMiB: float64(memory.HeapAlloc) / (1 << 20), ResidentMiB: mebibytes("RssAnon"), PeakMiB: mebibytes("VmHWM"),
			Goroutines: float64(runtime.NumGoroutine()), Files: float64(len(files)),
		}, errors.Join(err, lost)
	}))
}

// growth compares the medians of the second and the last quarter of the samples, by when caches are full.
// It describes each figure, and names those that grew by more than a tenth.
func growth(samples []vitals) (report, grown []string) {
	for _, field := range []string{"HeapMiB", "ResidentMiB", "Goroutines", "Files"} {
		median := func(quarter int) float64 {
			var values []float64
			for _, v := range samples[len(samples)*(quarter-1)/4 : len(samples)*quarter/4] {
				values = append(values, reflect.ValueOf(v).FieldByName(field).Float())
			}
			slices.Sort(values)
			return values[len(values)/2]
		}
		report = append(report, fmt.Sprintf("%s by quarter: %.1f, %.1f, %.1f, %.1f", field, median(1), median(2), median(3), median(4)))
		if median(4) > 1.1*median(2) || median(4) == 0 {
			grown = append(grown, field)
		}
	}
	return report, grown
}

func TestASlowLeakIsToldFromNoiseAndWarmingUp(t *testing.T) {
	var samples []vitals
	for i := range 120 {
		samples = append(samples, vitals{HeapMiB: float64(min(i, 25)), ResidentMiB: 100, Goroutines: float64(100 + i/4), Files: float64(40 + i%7*5)})
	}
	_, grown := growth(samples)
	assert.Equal(t, []string{"Goroutines"}, grown)
}
