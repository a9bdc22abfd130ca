package hours_test

import (
	"fmt"
	"time"

	"github.com/agenc-go/agenc/kernel/hours"
)

func ExampleRange() {
	night := hours.Range{Start: "22:00", End: "7:00", TimeZone: "Asia/Tokyo"}
	for _, hour := range []int{12, 14} {
		fmt.Println(hour, "UTC:", night.Contains(time.Date(2026, 1, 1, hour, 0, 0, 0, time.UTC)))
	}
	// Output:
	// 12 UTC: false
	// 14 UTC: true
}
