// Package sqlite gives an agent sqlite_schema and sqlite_query, which read SQLite databases and change nothing. It needs cgo.
//
//	builder.Tools(sqlite.Tools(dir)...)
//
// A call runs one statement, and cannot attach other files.
package sqlite

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/internal/source"
)

const (
	maxStatement = 20_000 // characters
	maxShownBlob = 32     // bytes
	maxExact     = 1<<53 - 1
)

// Tools returns sqlite_schema and sqlite_query, which read only what is inside dir.
// In a program without cgo, building the agent fails and says so.
func Tools(dir string, options ...documents.Option) []tool.Tool {
	s := source.New(dir, options)
	s.Missing = errNoCgo
	return []tool.Tool{
		source.Tool(s, "sqlite_schema", "List the tables, views and indexes of a SQLite database.", schema),
		source.Tool(s, "sqlite_query", "Run one SELECT statement on a SQLite database. Nothing can be changed.", query),
	}
}

type schemaInput struct {
	source.Input
	source.Window
}

type queryInput struct {
	source.Input
	SQL    string `json:"sql"`
	Params []any  `json:"params,omitempty" jsonschema:"optional values for the ? in sql"`
	source.Window
}

type table struct {
	source.Cut
	Columns []string `json:"columns"`
	Rows    [][]any  `json:"rows"`
}

func schema(ctx context.Context, file source.File, in schemaInput) (table, error) {
	const list = `SELECT type, name, sql FROM sqlite_schema WHERE name NOT GLOB 'sqlite_*' AND type != 'trigger' ORDER BY tbl_name, type DESC, name`
	return query(ctx, file, queryInput{SQL: list, Window: in.Window})
}

func query(ctx context.Context, file source.File, in queryInput) (table, error) {
	if !file.StartsWith("SQLite format 3\x00") {
		return table{}, errors.New("it is not a SQLite database, or it is encrypted")
	}
	if err := checkStatement(in.SQL); err != nil {
		return table{}, err
	}
	params, err := bind(in.Params)
	if err != nil {
		return table{}, err
	}
	page := source.NewPage[[]any](file, in.Window, source.DefaultRows, source.MaxRows)
	columns, err := run(ctx, file, in.SQL, params, func(values []driver.Value) bool {
		cells := make([]any, len(values))
		for i, value := range values {
			cells[i] = shown(value)
		}
		return page.Add(cells)
	})
	return table{page.Cut, columns, page.Entries}, err
}

// opaque matches comments, strings and quoted names, in which a semicolon ends nothing.
var opaque = regexp.MustCompile("(?s)--[^\n]*|/\\*.*?(?:\\*/|$)|'[^']*'|\"[^\"]*\"|`[^`]*`|\\[[^\\]]*\\]")

// checkStatement tells the model of statements that would be dropped. Only the first is ever compiled.
func checkStatement(sql string) error {
	if utf8.RuneCountInString(sql) > maxStatement {
		return fmt.Errorf("the statement has more than %d characters", maxStatement)
	}
	switch bare := strings.TrimRight(opaque.ReplaceAllString(sql, " "), "; \t\r\n"); {
	case bare == "":
		return errors.New("sql holds no statement")
	case strings.ContainsAny(bare, ";\x00"):
		return errors.New("sql holds more than one statement: send one in each call")
	}
	return nil
}

func bind(params []any) (values []driver.NamedValue, err error) {
	for i, param := range params {
		switch value := param.(type) {
		case nil, string, bool:
		case json.Number:
			if param, err = value.Int64(); err != nil {
				param, err = value.Float64()
			}
		default:
			err = errors.New("it is not a string, number, boolean or null")
		}
		if err != nil {
			return nil, fmt.Errorf("parameter %d: %w", i+1, err)
		}
		values = append(values, driver.NamedValue{Ordinal: i + 1, Value: param})
	}
	return values, nil
}

// shown returns value as JSON can carry it without loss, or says what was left out.
func shown(value driver.Value) any {
	switch value := value.(type) {
	case string:
		return source.Clip(value)
	case int64:
		if value > maxExact || value < -maxExact {
			return strconv.FormatInt(value, 10)
		}
	case float64:
		if math.IsInf(value, 0) {
			return fmt.Sprint(value)
		}
	case []byte:
		if len(value) > maxShownBlob {
			return fmt.Sprintf("[blob of %d bytes]", len(value))
		}
		return "x'" + hex.EncodeToString(value) + "'"
	}
	return value
}
