package a2a

import (
	"encoding/json"
	"errors"
	"regexp"
	"strings"
	"testing"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agenc-go/agenc/core/run"
)

func FuzzOnlyAClearYesApproves(f *testing.F) {
	for _, seed := range []string{"Approve!", " yes\n", "no", "yes, but not now", `{"approved": true, "approval": "7"}`, `{"approved": null}`, `{"approved": "true"}`} {
		f.Add(seed)
	}
	yes := regexp.MustCompile(`(?i)^(approved?|yes)[.!]*$`)
	f.Fuzz(func(t *testing.T, text string) {
		v, err := verdictOf(sdk.NewMessage(sdk.MessageRoleUser, sdk.NewTextPart(text)))
		var said struct{ Approved bool }
		text = strings.TrimSpace(text)
		switch {
		case err != nil && !errors.Is(err, run.ErrInvalid), err == nil && v.Approved == nil:
			t.Fatalf("got %+v and %v", v, err)
		case err == nil && *v.Approved && !yes.MatchString(text) && (json.Unmarshal([]byte(text), &said) != nil || !said.Approved):
			t.Fatalf("%q approves", text)
		}
	})
}
