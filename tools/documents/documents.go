// Package documents holds the options of the tools that read documents. Each
// format comes by its own import: pdf, office, email, spreadsheet, sqlite and calendar.
//
//	builder.Tools(pdf.Tools(dir)...).Tools(spreadsheet.Tools(dir, documents.Timeout(time.Minute))...)
//
// All of them only read, and only inside dir. The content decides the format, not the name.
package documents

import (
	"time"

	"github.com/agenc-go/agenc/tools/documents/internal/source"
)

// Option changes a limit of a format's tools.
type Option = source.Option

// Roots lets the tools also read inside dirs, by absolute paths.
func Roots(dirs ...string) Option {
	return func(s *source.Settings) { s.Roots = append(s.Roots, dirs...) }
}

// MaxBytes limits the size of a file, and what a DOCX, ODT or XLSX file unpacks
// to. The default is 64 MiB. CSV and SQLite files are not loaded, and may have any size.
func MaxBytes(n int64) Option { return func(s *source.Settings) { s.MaxBytes = n } }

// MaxResult limits the characters that one call returns, unless it asks for
// more. The default, 24,000, lies below the agent's cap on a result, so that the
// note on how to read on reaches the model.
func MaxResult(chars int) Option { return func(s *source.Settings) { s.MaxResult = chars } }

// Timeout limits the time that one call works on its file. The default is 15 seconds.
func Timeout(d time.Duration) Option { return func(s *source.Settings) { s.Timeout = d } }
