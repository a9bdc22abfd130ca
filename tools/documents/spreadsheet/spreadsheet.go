// Package spreadsheet gives an agent spreadsheet_info and spreadsheet_read, for CSV, TSV and XLSX files.
//
//	builder.Tools(spreadsheet.Tools(dir)...)
//
// The delimiter and the header are found unaided, and cells stay the text that the user sees.
package spreadsheet

import (
	"context"
	"errors"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/internal/source"
)

// maxCounted is the rows of a file that spreadsheet_info counts, to stay quick.
const maxCounted = 200_000

// Tools returns spreadsheet_info and spreadsheet_read, which read only what is inside dir.
func Tools(dir string, options ...documents.Option) []tool.Tool {
	s := source.New(dir, options)
	return []tool.Tool{
		source.Tool(s, "spreadsheet_info", "List the sheets of a CSV, TSV or XLSX file, with their columns and number of rows.", describe),
		source.Tool(s, "spreadsheet_read", "Read rows of a CSV, TSV or XLSX file.", read),
	}
}

type fileInput struct {
	source.Input
	Delimiter string `json:"delimiter,omitempty" jsonschema:"optional, for a CSV file that was split wrongly"`
	Encoding  string `json:"encoding,omitempty" jsonschema:"optional, for a CSV file that is not in UTF-8"`
}

type readInput struct {
	fileInput
	Sheet     string  `json:"sheet,omitempty" jsonschema:"optional name; the default is the first visible sheet"`
	HeaderRow *uint32 `json:"headerRow,omitempty" jsonschema:"optional number of the row that names the columns, or 0 for none"`
	Raw       bool    `json:"raw,omitempty" jsonschema:"optional: XLSX numbers as they are stored, not rounded or formatted"`
	source.Window
}

// book is a file of one or more sheets.
type book interface {
	// sheets returns their names, the visible ones first.
	sheets() []string
	// rows calls yield for each row of a sheet, until that returns false. The empty name is the first.
	rows(sheet string, raw bool, yield func(row) bool) error
}

// open goes by the file's content, since exports often bear the wrong extension.
func open(file source.File, in fileInput) (book, error) {
	switch {
	case file.StartsWith(source.Compound):
		return nil, errors.New("it is in the legacy XLS format, or protected by a password: ask for a copy saved as XLSX or CSV, without one")
	case file.StartsWith(source.ZIP):
		return openWorkbook(file)
	}
	return openDelimited(file, in)
}

type sheetInfo struct {
	Name string `json:"name,omitempty"`
	heading
	Rows     int  `json:"rows"`
	MoreRows bool `json:"moreRows,omitempty"`
}

type info struct {
	Sheets []sheetInfo `json:"sheets"`
}

func describe(ctx context.Context, file source.File, in fileInput) (out info, err error) {
	b, err := open(file, in)
	if err != nil {
		return out, err
	}
	counted := 0
	for _, name := range b.sheets() {
		sheet := sheetInfo{Name: name}
		sheet.heading, err = scan(ctx, b, readInput{Sheet: name}, func([]string) bool {
			if sheet.MoreRows = counted == maxCounted; !sheet.MoreRows {
				sheet.Rows++
				counted++
			}
			return !sheet.MoreRows
		})
		if err != nil {
			return out, err
		}
		out.Sheets = append(out.Sheets, sheet)
	}
	return out, nil
}

type table struct {
	source.Cut
	Sheets []string `json:"sheets,omitempty"` // if there are several and none was chosen, lest a cover sheet be taken for all
	heading
	Rows [][]string `json:"rows"`
}

func read(ctx context.Context, file source.File, in readInput) (table, error) {
	b, err := open(file, in.fileInput)
	if err != nil {
		return table{}, err
	}
	page := source.NewPage[[]string](file, in.Window, source.DefaultRows, source.MaxRows)
	head, err := scan(ctx, b, in, page.Add)
	out := table{Cut: page.Cut, heading: head, Rows: page.Entries}
	if sheets := b.sheets(); in.Sheet == "" && len(sheets) > 1 {
		out.Sheets = sheets
	}
	return out, err
}
