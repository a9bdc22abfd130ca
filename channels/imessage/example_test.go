package imessage_test

import (
	"fmt"

	"github.com/agenc-go/agenc/channels/imessage"
)

// The channel needs a Mac, so this shows only what an agent checks when it is built:
// a contact is a number, written in any of the usual ways, or an email address.
func ExampleConfig_Validate() {
	config := imessage.Config{
		Database: "~/Library/Messages/chat.db", OsascriptBin: "/usr/bin/osascript",
		AllowedContacts: []string{"+1 (202) 555-0143", "colleague@example.com", "Mum"},
	}
	fmt.Println(config.Validate())
	// Output: "Mum" is neither a number with its country's code, such as +12025550143, nor an email address
}
