package signal_test

import (
	"fmt"

	"github.com/agenc-go/agenc/channels/signal"
)

// The channel needs signal-cli, so this shows only what an agent checks when it is built:
// a number may be written in any of the usual ways, but needs its country's code.
func ExampleConfig_Validate() {
	config := signal.Config{PhoneNumber: "+12025550100", AllowedNumbers: []string{"+1 (202) 555-0143", "+49 (0)30 5550143", "555-0143"}}
	fmt.Println(config.Validate())
	// Output: "555-0143" is neither a number with its country's code, such as +12025550143, nor a UUID in lower case
}
