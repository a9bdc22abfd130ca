// Package office gives an agent office_document_info and office_document_extract_text, for DOCX and ODT files.
//
//	builder.Tools(office.Tools(dir)...)
//
// A paragraph or a table row is a line. Comments and deleted text are left out.
package office

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/xml"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/internal/source"
)

// Tools returns office_document_info and office_document_extract_text, which read only what is inside dir.
func Tools(dir string, options ...documents.Option) []tool.Tool {
	s := source.New(dir, options)
	return []tool.Tool{
		source.Tool(s, "office_document_info", "Get a DOCX or ODT file's title, author and dates.", describe),
		source.Tool(s, "office_document_extract_text", "Read the text of a DOCX or ODT file.", extract),
	}
}

// document says where in its archive a format keeps what.
type document struct {
	archive    *zip.Reader
	format     string
	properties string
	parts      []string // with text, the body first
	markup     markup
}

func open(file source.File) (document, error) {
	switch {
	case file.StartsWith(source.Compound):
		return document{}, errors.New("it is in the legacy DOC format, or protected by a password: ask for a copy saved as DOCX, without one")
	case !file.StartsWith(source.ZIP):
		return document{}, errors.New("it is not a DOCX or ODT file")
	}
	archive, err := file.Archive(func(part string) bool {
		return strings.HasSuffix(path.Clean(strings.ReplaceAll(part, `\`, "/")), ".xml")
	})
	if err != nil {
		return document{}, err
	}
	find := func(patterns ...string) (parts []string) {
		for _, pattern := range patterns {
			found, _ := fs.Glob(archive, pattern) // only a bad pattern fails
			parts = append(parts, found...)
		}
		return parts
	}
	// Word on the web numbers the body.
	if body := find("word/document*.xml"); len(body) > 0 {
		rest := find("word/footnotes.xml", "word/endnotes.xml", "word/header*.xml", "word/footer*.xml")
		return document{archive, "docx", "docProps/core.xml", slices.Concat(body[:1], rest), word}, nil
	}
	if body := find("content.xml"); len(body) > 0 {
		return document{archive, "odt", "meta.xml", append(body, find("styles.xml")...), openDocument}, nil
	}
	return document{}, errors.New("it is a ZIP archive, but not a DOCX or ODT file")
}

type info struct {
	Format   string `json:"format"`
	Title    string `json:"title,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Author   string `json:"author,omitempty"`
	Created  string `json:"created,omitempty"`
	Modified string `json:"modified,omitempty"`
}

// properties are those of both formats.
type properties struct {
	Title          string `xml:"title"`
	Subject        string `xml:"subject"`
	Creator        string `xml:"creator"`
	InitialCreator string `xml:"initial-creator"`
	Created        string `xml:"created"`
	CreationDate   string `xml:"creation-date"`
	Modified       string `xml:"modified"`
	Date           string `xml:"date"`
}

func describe(_ context.Context, file source.File, _ source.Input) (info, error) {
	d, err := open(file)
	if err != nil {
		return info{}, err
	}
	var root struct {
		properties
		Meta *properties `xml:"meta"`
	}
	err = d.decode(d.properties, func(decoder *xml.Decoder) error { return decoder.Decode(&root) })
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return info{}, err
	}
	p, clip := cmp.Or(root.Meta, &root.properties), source.Clip
	return info{
		d.format, clip(p.Title), clip(p.Subject), clip(cmp.Or(p.InitialCreator, p.Creator)),
		clip(cmp.Or(p.Created, p.CreationDate)), clip(cmp.Or(p.Modified, p.Date)),
	}, nil
}

func extract(ctx context.Context, file source.File, in source.TextInput) (string, error) {
	d, err := open(file)
	if err != nil {
		return "", err
	}
	text := file.Excerpt(in.Range)
	for _, part := range d.parts {
		w := writer{markup: d.markup, text: text}
		if err = d.decode(part, func(decoder *xml.Decoder) error { return w.copy(ctx, decoder) }); err != nil {
			break
		}
	}
	return text.Result(err)
}

func (d document) decode(part string, read func(*xml.Decoder) error) error {
	content, err := d.archive.Open(part)
	if err == nil {
		defer content.Close()
		err = read(xml.NewDecoder(content))
	}
	if err != nil {
		return fmt.Errorf("its part %s is damaged: %w", part, err)
	}
	return nil
}
