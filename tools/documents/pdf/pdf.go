// Package pdf gives an agent pdf_info and pdf_extract_text. They run PDFium as
// WebAssembly, with no cgo, so a damaged file meets a hard limit on memory and time.
//
//	builder.Tools(pdf.Tools(dir)...)
//
// There is no OCR.
package pdf

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/klippa-app/go-pdfium/requests"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/internal/source"
)

// Tools returns pdf_info and pdf_extract_text, which read only what is inside dir.
// The first call in a process takes some seconds more, to compile PDFium.
func Tools(dir string, options ...documents.Option) []tool.Tool {
	s := source.New(dir, options)
	s.Prepare = awaitCompiled
	return []tool.Tool{
		source.Tool(s, "pdf_info", "Get a PDF file's title, author, dates and number of pages.", describe),
		source.Tool(s, "pdf_extract_text", "Read the text of a PDF file.", extract),
	}
}

type info struct {
	Pages    int    `json:"pages"`
	Title    string `json:"title,omitempty"`
	Author   string `json:"author,omitempty"`
	Subject  string `json:"subject,omitempty"`
	Keywords string `json:"keywords,omitempty"`
	Creator  string `json:"creator,omitempty"`
	Producer string `json:"producer,omitempty"`
	Created  string `json:"created,omitempty"`
	Modified string `json:"modified,omitempty"`
}

func describe(ctx context.Context, file source.File, _ source.Input) (out info, err error) {
	err = withDocument(ctx, file, func(d document) error {
		out.Pages = d.pages
		for tag, field := range map[string]*string{
			"Title": &out.Title, "Author": &out.Author, "Subject": &out.Subject, "Keywords": &out.Keywords,
			"Creator": &out.Creator, "Producer": &out.Producer, "CreationDate": &out.Created, "ModDate": &out.Modified,
		} {
			meta, err := d.engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: d.handle, Tag: tag})
			if err != nil {
				return explain(err)
			}
			*field = source.Clip(meta.Value)
		}
		return nil
	})
	return out, err
}

type textInput struct {
	source.TextInput
	Page uint32 `json:"page,omitempty" jsonschema:"optional page to start at; offset counts from there"`
}

// PDFium ends lines with CRLF, and marks a hyphen at the end of a line with a control character.
var plain = strings.NewReplacer("\r\n", "\n", "\x02", "-")

func extract(ctx context.Context, file source.File, in textInput) (string, error) {
	text := file.Excerpt(in.Range)
	return text.Result(withDocument(ctx, file, func(d document) error {
		first := int64(max(in.Page, 1))
		if first > int64(d.pages) {
			return fmt.Errorf("it has only %d pages", d.pages)
		}
		for number := int(first); number <= d.pages; number++ {
			page, err := d.engine.GetPageText(&requests.GetPageText{
				Page: requests.Page{ByIndex: &requests.PageByIndex{Document: d.handle, Index: number - 1}},
			})
			if err != nil {
				return fmt.Errorf("page %d: %w", number, explain(err))
			}
			content := cmp.Or(strings.TrimSpace(plain.Replace(page.Text)), "[No text: the page is blank, a scan or damaged.]")
			if err := text.Add(fmt.Sprintf("[Page %d of %d]\n%s\n\n", number, d.pages, content)); err != nil {
				return err
			}
		}
		return nil
	}))
}
