package documents_test

import (
	"archive/zip"
	"bytes"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/calendar"
	"github.com/agenc-go/agenc/tools/documents/email"
	"github.com/agenc-go/agenc/tools/documents/office"
	"github.com/agenc-go/agenc/tools/documents/spreadsheet"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
)

// reading returns a function that saves a file and calls a tool on it. A parser's panic fails the test.
func reading(f *testing.F, tools func(string, ...documents.Option) []tool.Tool) func(t *testing.T, name, content string, in args) (string, error) {
	dir := f.TempDir()
	offered := tools(dir, documents.Timeout(time.Minute))
	return func(t *testing.T, name, content string, in args) (string, error) {
		require.NoError(t, os.WriteFile(filepath.Join(dir, "new"), []byte(content), 0o600))
		in["path"] = "new"
		text, err := tooltest.New(t, offered...).Run(name, in)
		require.NotContains(t, fmt.Sprint(err), "its parser failed")
		require.True(t, utf8.ValidString(text))
		return text, err
	}
}

func sample(f *testing.F, name string) string {
	content, err := os.ReadFile(filepath.Join("testdata", name))
	require.NoError(f, err)
	return string(content)
}

// sameWithEitherLineEnding is the property of a text format.
func sameWithEitherLineEnding(t *testing.T, content string, read func(content string) (string, error)) {
	text, err := read(content)
	if err != nil || !utf8.ValidString(content) {
		return
	}
	again, err := read(strings.NewReplacer("\r\n", "\n", "\n", "\r\n", "\r", "\r\n").Replace(content))
	require.NoError(t, err)
	require.Equal(t, text, again)
}

func FuzzCalendar(f *testing.F) {
	f.Add(sample(f, "orchard.ics"))
	f.Add("BEGIN:VCALENDAR\nBEGIN:VEVENT\nDTSTART:20260101T090000Z\nDURATION:P1DT2H\nRRULE:FREQ=MONTHLY;BYDAY=-1FR;BYSETPOS=1;UNTIL=20260601\nEND:VEVENT\nEND:VCALENDAR")
	read := reading(f, calendar.Tools)
	f.Fuzz(func(t *testing.T, content string) {
		sameWithEitherLineEnding(t, content, func(content string) (string, error) {
			return read(t, "calendar_read", content, args{"from": "2026-01-01", "to": "2026-12-31"})
		})
	})
}

func FuzzEmail(f *testing.F) {
	f.Add(sample(f, "order.eml"))
	f.Add("From a\nSubject: =?utf-8?q?b?=\nContent-Type: message/rfc822\n\nTo: c\nContent-Type: text/html\n\n<p>d")
	read := reading(f, email.Tools)
	f.Fuzz(func(t *testing.T, content string) {
		sameWithEitherLineEnding(t, content, func(content string) (string, error) {
			return read(t, "email_message_extract_text", content, args{})
		})
	})
}

func FuzzOfficeTextStaysInProportion(f *testing.F) {
	f.Add(`<p><pPr><tab/></pPr><t>a &amp; b</t><br/><del><t>c</t></del></p><tr><tc><p><t>d</t></p></tc><tc/></tr>`)
	f.Add(`<h>a<s c="9"/><note-body><p>b</p></note-body></h><table-row><table-cell number-columns-repeated="99999"/></table-row>`)
	read := reading(f, office.Tools)
	f.Fuzz(func(t *testing.T, body string) {
		for _, name := range []string{"word/document.xml", "content.xml"} {
			var archive bytes.Buffer
			w := zip.NewWriter(&archive)
			part, err := w.CreateHeader(&zip.FileHeader{Name: name})
			require.NoError(t, err)
			_, err = io.WriteString(part, body)
			require.NoError(t, errors.Join(err, w.Close()))
			text, _ := read(t, "office_document_extract_text", archive.String(), args{})
			require.LessOrEqual(t, len(text), 12*len(body)+len("[There is no text.]")) // <s c="100"/> grows the most
		}
	})
}

func FuzzWhatTheLibraryWritesAsCSVIsReadBack(f *testing.F) {
	f.Add("5\" pipe", "a;b,\nc", uint8(0))
	f.Add("sep=|\nTitle\n\na|b\n1|\"2", "", uint8(1))
	read := reading(f, spreadsheet.Tools)
	f.Fuzz(func(t *testing.T, a, b string, which uint8) {
		_, _ = read(t, "spreadsheet_read", a, args{}) // as a file of its own
		if both := a + " " + b; !utf8.ValidString(both) || strings.ContainsAny(both, "\r\x00") || len(both) > 4000 {
			return
		}
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma = rune(",;\t|"[which%4])
		require.NoError(t, w.WriteAll([][]string{{"a", "b", "c"}, {a, b, "end"}}))
		text, err := read(t, "spreadsheet_read", file.String(), args{"delimiter": string(w.Comma)})
		require.NoError(t, err)
		var table struct{ Rows [][]string }
		require.NoError(t, json.Unmarshal([]byte(text), &table))
		require.Equal(t, [][]string{{strings.TrimSpace(a), strings.TrimSpace(b), "end"}}, table.Rows)
	})
}
