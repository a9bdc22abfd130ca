package markdown_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/runtime/internal/tui/markdown"
)

var ownStyle = regexp.MustCompile(`\x1b\[[0-9;]*m|\n`)

func FuzzRenderSendsTheTerminalNoCommand(f *testing.F) {
	f.Add("# a\x1b[2J\n\n> 1. [x] **b** &#27; [c](\u009b)\n\n```\n\td\r\n```\n|e|f|\n|-|-|\n|`\a`|", uint8(24))
	f.Fuzz(func(t *testing.T, source string, width uint8) {
		shown := ownStyle.ReplaceAllString(markdown.Render(source, int(width), markdown.Styles{}), "")
		assert.False(t, strings.ContainsFunc(shown, unicode.IsControl), "%q", shown)
	})
}
