package hook_test

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/hook"
)

// A gate judges what the rewriters have left, whatever the order in which they were added.
func Example() {
	posting := hook.New[string]("blog:post")
	host := coretest.NewHost()
	defer host.Close()
	err := host.On(
		posting.Gate("not-empty", func(_ context.Context, text string) error {
			if text == "" {
				return errors.New("it is empty")
			}
			return nil
		}),
		posting.Rewrite("trim", func(_ context.Context, text *string) error {
			*text = strings.TrimSpace(*text)
			return nil
		}),
	)
	if err != nil {
		panic(err)
	}
	for _, text := range []string{" hello ", "   "} {
		err := posting.Fire(context.Background(), host.Hooks(), &text)
		fmt.Printf("%q %v\n", text, err)
	}
	// Output:
	// "hello" <nil>
	// "" refused by not-empty: it is empty
}
