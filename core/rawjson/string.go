package rawjson

import (
	"bytes"
	"math/bits"
	"slices"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// The short escapes: the letter after the backslash, and the byte that it stands for.
const (
	escapeLetters = `"\nrtbf/`
	escapedBytes  = "\"\\\n\r\t\b\f/"
)

// AppendString appends s to dst as a JSON string. Like encoding/json, it writes
// U+FFFD for each byte that is not UTF-8. Unlike it, it escapes nothing for
// the sake of HTML or JavaScript.
func AppendString(dst []byte, s string) []byte {
	const hex = "0123456789abcdef"
	if len(s) > 1<<16 { // growing by quarters would copy it five times over
		dst = slices.Grow(dst, len(s)+len(s)/4)
	}
	dst = append(dst, '"')
	from := 0
	for i := plainRun(s, 0); i < len(s); i = plainRun(s, i) {
		c := s[i]
		if c >= utf8.RuneSelf {
			if _, size := utf8.DecodeRuneInString(s[i:]); size > 1 {
				i += size
				continue
			}
		}
		dst = append(dst, s[from:i]...)
		switch short := strings.IndexByte(escapedBytes, c); {
		case short >= 0:
			dst = append(dst, '\\', escapeLetters[short])
		case c < ' ':
			dst = append(dst, '\\', 'u', '0', '0', hex[c>>4], hex[c&0xf])
		default:
			dst = utf8.AppendRune(dst, utf8.RuneError)
		}
		i++
		from = i
	}
	return append(append(dst, s[from:]...), '"')
}

// plainRun returns the index of the first byte from i on that is a quote, a
// backslash, a control character or outside ASCII. It tests eight bytes at a time.
func plainRun[T string | []byte](text T, i int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(text); i += 8 {
		b := text[i : i+8]
		word := uint64(b[0]) | uint64(b[1])<<8 | uint64(b[2])<<16 | uint64(b[3])<<24 |
			uint64(b[4])<<32 | uint64(b[5])<<40 | uint64(b[6])<<48 | uint64(b[7])<<56
		// Each subtraction sets the high bit of the bytes that it looks for. Its
		// borrow can mark later bytes too, but only the first mark counts.
		marks := (word | (word - ones*' ') | ((word ^ ones*'"') - ones) | ((word ^ ones*'\\') - ones)) & highs
		if marks != 0 {
			return i + bits.TrailingZeros64(marks)/8
		}
	}
	for i < len(text) && text[i] >= ' ' && text[i] < utf8.RuneSelf && text[i] != '"' && text[i] != '\\' {
		i++
	}
	return i
}

// quoted consumes a string. It returns what stands between the quotes, and
// whether that is all ASCII with no escape.
func (s *Scanner) quoted() (text []byte, simple bool) {
	data, start := s.data, s.pos+1
	simple = true
	for i := plainRun(data, start); i < len(data); i = plainRun(data, i) {
		if data[i] == '"' {
			s.pos = i + 1
			return data[start:i:i], simple
		}
		size := specialSize(data[i:])
		if size == 0 {
			break
		}
		i, simple = i+size, false
	}
	s.fail(ErrSyntax)
	return nil, true
}

// specialSize measures the escape or the run of bytes outside ASCII at the
// start of text. It returns 0 for what may not stand in a string.
func specialSize(text []byte) (size int) {
	switch {
	case text[0] != '\\':
		for size < len(text) && text[size] >= utf8.RuneSelf {
			size++
		}
		return size
	case len(text) > 1 && strings.IndexByte(escapeLetters, text[1]) >= 0:
		return len(`\n`)
	case codeUnit(text) >= 0:
		return len(`\u0000`)
	}
	return 0
}

// codeUnit returns the value of the \uXXXX at the start of text, or -1.
func codeUnit(text []byte) (unit rune) {
	if len(text) < len(`\u0000`) || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	for _, c := range text[2:6] {
		switch lower := c | ' '; {
		case '0' <= c && c <= '9':
			unit = unit<<4 | rune(c-'0')
		case 'a' <= lower && lower <= 'f':
			unit = unit<<4 | rune(lower-'a'+10)
		default:
			return -1
		}
	}
	return unit
}

// decoded returns the value of a string's validated inside, in place if it can.
func decoded(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 && utf8.Valid(text) {
		return text
	}
	return appendDecoded(make([]byte, 0, len(text)), text)
}

func appendDecoded(dst, text []byte) []byte {
	for {
		run := plainRun(text, 0)
		if dst = append(dst, text[:run]...); run == len(text) {
			return dst
		}
		r, size := decodeSpecial(text[run:])
		dst, text = utf8.AppendRune(dst, r), text[run+size:]
	}
}

// decodeSpecial decodes the escape or the character at the start of text.
// Half a surrogate pair is returned as it is, and encodes as U+FFFD.
func decodeSpecial(text []byte) (r rune, size int) {
	switch {
	case text[0] != '\\':
		return utf8.DecodeRune(text)
	case text[1] != 'u':
		return rune(escapedBytes[strings.IndexByte(escapeLetters, text[1])]), 2
	}
	r = codeUnit(text)
	if pair := utf16.DecodeRune(r, codeUnit(text[6:])); pair != utf8.RuneError {
		return pair, 12
	}
	return r, 6
}
