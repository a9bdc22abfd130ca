package programs_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/tools/internal/programs"
)

func FuzzACommandIsJudgedTheSameHoweverItIsGiven(f *testing.F) {
	f.Add("env", "-u", "A", "rm")
	f.Add("bash", "-euc", "f() { cat <<E | xargs -n 1 rm\n$(sudo x)\nE\n}; f >/dev/tcp/a/1", "it's")
	f.Add("sh", "-c", `trap -- "eval ls" EXIT; "$HOME"/bin/r\m {a,b} $'\n'`, "")
	f.Fuzz(func(t *testing.T, program, a, b, c string) {
		words, quoted := []string{program, a, b, c}, ""
		for _, word := range words {
			if !utf8.ValidString(word) || strings.ContainsAny(word, "\x00\r\uFFFC") {
				return // no command line holds these as they are
			}
			quoted += " '" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
		for _, lists := range []programs.Lists{{}, {Allow: []string{"sh", "env", "cat"}, Deny: []string{"ls"}}} {
			direct, inLine := lists.CheckProgram(program, words[1:]), lists.CheckLine(quoted)
			require.Equal(t, direct == nil, inLine == nil, "directly: %v; in a line: %v", direct, inLine)
		}
	})
}
