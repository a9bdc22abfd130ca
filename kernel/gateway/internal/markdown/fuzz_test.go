package markdown

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	anyTag  = regexp.MustCompile(`<[^>]*>?`)
	safeTag = regexp.MustCompile(`^(</?(p|br|hr|h[1-6]|ul|ol|li|em|strong|del|code|pre|blockquote|table|thead|tbody|tr|th|td|a|input)` +
		`( (href="(?i:https?|mailto):[^"]*"|(title|target|rel|align|start|class|type|checked|disabled)="[^"]*"))*>)$`)
)

func FuzzHTMLHasOnlySafeTags(f *testing.F) {
	f.Add("# a\n\n> - [x] **b** <i onload=c> [d](javascript:e) ![f](https://example.com/\"g)\n\n```h\"i\nj\n```\n|k|\n|:-|\n|www.example.com|")
	f.Fuzz(func(t *testing.T, text string) {
		page, err := HTML(text)
		if err != nil {
			require.ErrorIs(t, err, ErrIntricate)
		}
		for _, tag := range anyTag.FindAllString(page, -1) {
			require.Regexp(t, safeTag, tag)
		}
	})
}
