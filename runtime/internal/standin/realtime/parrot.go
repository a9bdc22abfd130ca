package realtime

import (
	"encoding/json"
	"strings"
)

// Parrot repeats the last item, after "You said" or "The result is". Told to "do TASK", it calls execute_with_agent.
func Parrot(conversation []Item) Reply {
	last := conversation[len(conversation)-1]
	if last.Role != "user" {
		return Reply{Text: "The result is " + last.Text}
	}
	task, told := strings.CutPrefix(last.Text, "do ")
	if !told {
		return Reply{Text: "You said " + last.Text}
	}
	quoted, _ := json.Marshal(task) // a string always encodes
	return Reply{Text: "On it.", Calls: []Call{{"execute_with_agent", `{"task":` + string(quoted) + `}`}}}
}
