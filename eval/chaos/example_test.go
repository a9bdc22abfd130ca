package chaos_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/eval/chaos"
)

func ExampleRun() {
	for _, c := range chaos.Run(context.Background()).Cases {
		fmt.Printf("%s %s %t%s\n", c.Name, c.Raised, c.Passed, c.Error)
	}
	// Output:
	// comparison.wrong_hash [hash_mismatch] true
	// comparison.missing_event [missing_event] true
	// comparison.extra_event [unexpected_event] true
	// comparison.changed_type [type_mismatch] true
	// store.failed_write [write_failed] true
	// store.corrupt_read [corrupt_entry] true
	// store.empty_read [missing_event] true
	// transition.open_to_completed [transition_invalid] true
	// transition.competitive_completed_twice [transition_invalid] true
	// transition.dispute_on_cancelled [transition_invalid] true
	// backfill.stuck_cursor [backfill_stalled] true
	// backfill.resume_after_crash [write_failed] true
}
