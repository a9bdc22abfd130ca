package cron

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func FuzzAJobIsNextDueLaterAndOnlyOnce(f *testing.F) {
	f.Add("30 2 * * *", uint32(1774738800), uint8(1))
	f.Add("*/7 0-3 1,15 * 7", uint32(1792886400), uint8(2))
	f.Add("@daily", uint32(0), uint8(3))
	zones := []string{"UTC", "Europe/Berlin", "Australia/Lord_Howe", "America/Santiago"}
	f.Fuzz(func(t *testing.T, schedule string, seconds uint32, zone uint8) {
		job, after := Job{Schedule: schedule, TimeZone: zones[int(zone)%len(zones)]}, time.Unix(int64(seconds), 0)
		for range 3 {
			next, err := job.next(after)
			if err != nil {
				return
			}
			require.True(t, next.After(after), "%v follows %v", next, after)
			after = next
		}
	})
}
