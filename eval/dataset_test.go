package eval_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/agenc-go/agenc/eval"
)

func load(t testing.TB, name, text string) ([]eval.Case, error) {
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return eval.LoadCases(path)
}

const cleanTable = "id,risk,input,contains,not tools\na,high,\"Grüße, \"\"you\"\"\nand more\",x|y z,bash\nb,,Hi,,\n"

func TestADatasetLoadsHoweverItWasSaved(t *testing.T) {
	want := []eval.Case{
		{ID: "a", Risk: "high", Input: "Grüße, \"you\"\nand more", Contains: eval.List{"x", "y z"}, NotTools: eval.List{"bash"}}, {ID: "b", Input: "Hi"},
	}
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(
		"ID\tRisk\tInput\tContains\tNotTools\r\na\tHigh\t\"Grüße, \"\"you\"\"\nand more\"\t\"x\ny z\"\tbash\r\nb\t\tHi\r\n")
	require.NoError(t, err)
	for name, text := range map[string]string{
		"clean.csv":   cleanTable,
		"excel.CSV":   "\ufeff" + strings.ReplaceAll(cleanTable, "\n", "\r\n") + ",,,,\r\n\r\n",
		"old mac.csv": strings.ReplaceAll(cleanTable, "\n", "\r"),
		"german.csv":  "sep=;\n Id ; Risk;Input;Contains;Not_Tools;# Owner;\na;high; \"Grüße, \"\"you\"\"\nand more\";x | y z;bash;mine;\nb;;Hi ",
		"unicode.tsv": wide,
		"a.jsonl":     "\ufeff" + `{"id":"a","risk":"high","input":"Grüße, \"you\"\nand more","contains":["x","y z"],"notTools":"bash"}` + "\r\n\r\n" + `{"id":"b","input":"Hi"}`,
	} {
		got, err := load(t, name, text)
		require.NoError(t, err, name)
		assert.Equal(t, want, got, name)
	}
}

func TestABadRowIsNamedByItsLine(t *testing.T) {
	for text, want := range map[string]string{
		cleanTable + "a,,Again,,\n":         `.csv:5: line 2 has the id "a" too`,
		cleanTable + "c,,Hello, you,,x\n":   ".csv:5: cell 6 is under no heading",
		cleanTable + "c,,,x,\n":             ".csv:5: it needs either an input or a trace",
		cleanTable + "c,,\"open\nd,,Hi,,\n": ".csv:5: extraneous or missing \"",
		cleanTable + "c,,Gr\xfc\xdfe,,\n":   ".csv:5: it is not UTF-8",
		"input,contins\nHi,x\n":             "did you mean contains?",
		"input,schema\nHi,{\n":              ".csv:2: its schema is no JSON Schema",
		"input\n":                           "has no cases",
	} {
		_, err := load(t, "cases.csv", text)
		assert.ErrorContains(t, err, want)
	}
	_, err := load(t, "cases.jsonl", "{\"input\":\"a\"}\n\n{\"input\":\"b\",\"expct\":1}\n{\"input\":\"c\"}{}\n")
	require.ErrorContains(t, err, `cases.jsonl:3: json: unknown field "expct"`)
	assert.ErrorContains(t, err, "cases.jsonl:4: something follows")
}

func FuzzDataset(f *testing.F) {
	f.Add(cleanTable, true)
	f.Add(`{"input":"a","schema":{"type":"object"},"tools":"b"}`, false)
	f.Fuzz(func(t *testing.T, text string, table bool) {
		cases, err := load(t, map[bool]string{true: "a.csv", false: "a.jsonl"}[table], text)
		assert.NotEqual(t, err == nil, len(cases) == 0)
	})
}
