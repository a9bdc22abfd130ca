package audit_test

import (
	"fmt"
	"os"

	"github.com/agenc-go/agenc/policy/audit"
)

// The file is in format 1, which every release must go on verifying.
func ExampleVerify() {
	export, err := os.Open("testdata/format1.jsonl")
	if err != nil {
		panic(err)
	}
	defer export.Close()
	report, err := audit.Verify(export, "a key for the tests alone")
	fmt.Println(report.Records, report.Authentic, err)
	// Output: 2 true <nil>
}
