package identities_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/kernel/chat/identities"
)

// A running agent's Directory comes from the chat hub's Identities.
func Example() {
	ctx := context.Background()
	people := identities.In(memstore.New(), "people/", identities.Limits{})
	phone, work := identities.Account{ID: "telegram:1234"}, identities.Account{ID: "slack:U7"}
	code, _, err := people.Offer(ctx, phone)
	if err != nil {
		panic(err)
	}
	if _, err := people.Link(ctx, work, code); err != nil {
		panic(err)
	}
	if err := people.Prefer(ctx, work, "language", "fr"); err != nil {
		panic(err)
	}
	person, err := people.Find(ctx, phone)
	fmt.Println(len(person.Accounts), person.Preferences, err)
	// Output: 2 map[language:fr] <nil>
}
