package imessage

import (
	"encoding/binary"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"
)

func FuzzAnArchivedStringIsReadBack(f *testing.F) {
	f.Add("Agent hello", []byte("\x86\x84\x02iI\x01\x05__kIMMentionConfirmedMention\x02+1\x86"))
	f.Add(strings.Repeat("é", 100), []byte("\x84\x01+\x82\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, text string, attributes []byte) {
		length := binary.LittleEndian.AppendUint32([]byte{0x82}, uint32(len(text)))
		if len(text) < 1<<7 {
			length = length[1:2]
		} else if len(text) < 1<<15 {
			length = append([]byte{0x81}, length[1:3]...)
		}
		got, rest := unarchive(slices.Concat([]byte("streamtyped\x84\x01+"), length, []byte(text), attributes))
		require.Equal(t, text, got)
		require.Equal(t, string(attributes), string(rest))

		damaged, _ := unarchive(attributes)
		require.Contains(t, string(attributes), damaged)
		if said, mentioned := withoutMention(text, attributes, "+1"); !mentioned {
			require.Equal(t, text, said)
		} else {
			require.LessOrEqual(t, utf8.RuneCountInString(said), utf8.RuneCountInString(text))
		}
	})
}
