package langchain

import (
	"encoding/json"
	"strings"
	"testing"
)

func FuzzInputIsAnObjectOrStaysText(f *testing.F) {
	for _, seed := range []string{`{"city": "Lima"}`, " {}\n", `Lima", "admin": "yes`, `{"city"`, "[1]", ""} {
		f.Add(seed)
	}
	schema := json.RawMessage(`{"required":["city"],"properties":{"city":{"type":"string"},"days":{"type":"integer"}}}`)
	f.Fuzz(func(t *testing.T, input string) {
		arguments := argumentsOf(input, schema)
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(arguments, &fields); err != nil || fields == nil {
			t.Fatalf("%s is no object: %v", arguments, err)
		}
		var city string
		if string(arguments) != strings.TrimSpace(input) && (len(fields) != 1 || json.Unmarshal(fields["city"], &city) != nil || city != string([]rune(input))) {
			t.Fatalf("%q becomes %s", input, arguments)
		}
	})
}
