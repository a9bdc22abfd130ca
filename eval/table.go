package eval

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agenc-go/agenc/core/spell"
)

func items(cell string) (list List) {
	for item := range strings.FieldsFuncSeq(cell, func(r rune) bool { return r == '|' || r == '\n' }) {
		if item = strings.TrimSpace(item); item != "" {
			list = append(list, item)
		}
	}
	return list
}

func names(cell string) List { return items(strings.NewReplacer(",", "|", " ", "|").Replace(cell)) }

// columns are by their names in small letters, without spaces.
var columns = map[string]func(c *Case, cell string){
	"id":       func(c *Case, cell string) { c.ID = cell },
	"title":    func(c *Case, cell string) { c.Title = cell },
	"class":    func(c *Case, cell string) { c.Class = cell },
	"risk":     func(c *Case, cell string) { c.Risk = Risk(cell) },
	"input":    func(c *Case, cell string) { c.Input = cell },
	"trace":    func(c *Case, cell string) { c.Trace = cell },
	"exact":    func(c *Case, cell string) { c.Exact = cell },
	"rubric":   func(c *Case, cell string) { c.Rubric = cell },
	"contains": func(c *Case, cell string) { c.Contains = items(cell) },
	"tools":    func(c *Case, cell string) { c.Tools = names(cell) },
	"nottools": func(c *Case, cell string) { c.NotTools = names(cell) },
	"schema":   func(c *Case, cell string) { c.Schema = []byte(cell) },
	"notes":    func(*Case, string) {},
	"seeds":    func(*Case, string) {}, // see seedsOf
}

func seedsOf(cell string) (seeds []int64, _ error) {
	for _, item := range names(cell) {
		seed, err := strconv.ParseInt(item, 10, 64)
		if seeds = append(seeds, seed); err != nil {
			return nil, fmt.Errorf("the seed %.40q is no whole number", item)
		}
	}
	return seeds, nil
}

func (d *dataset) readTable(content string) {
	table := csv.NewReader(strings.NewReader(content))
	table.FieldsPerRecord = -1
	// No column has one of these in its name. Where the comma is the decimal sign, spreadsheets write semicolons.
	first, _, _ := strings.Cut(strings.TrimSpace(content), "\n")
	if i := strings.IndexAny(first, ",;\t"); i >= 0 {
		table.Comma = rune(first[i])
	}
	table.TrimLeadingSpace = table.Comma != '\t'
	var header []string
	for {
		row, err := table.Read()
		if bad, ok := errors.AsType[*csv.ParseError](err); ok {
			d.refuse(bad.StartLine, fmt.Errorf("%w: put a cell that has a \" in quotes, and double that one", bad.Err))
		}
		if err != nil {
			return
		}
		switch line, _ := table.FieldPos(0); {
		case strings.TrimSpace(strings.Join(row, "")) == "" || header == nil && row[0] == "sep=":
		case header != nil:
			c, err := caseOf(header, row)
			d.add(line, c, err)
		default:
			if header, err = headerOf(row); err != nil {
				d.refuse(line, err)
				return
			}
		}
	}
}

func headerOf(row []string) (header []string, _ error) {
	known := slices.Sorted(maps.Keys(columns))
	for _, cell := range row {
		name := strings.ToLower(strings.Join(strings.Fields(strings.ReplaceAll(cell, "_", " ")), ""))
		if strings.HasPrefix(name, "#") || name == "notes" {
			header = append(header, "notes")
			continue
		}
		// An unknown column may be an expectation, and without it the case could not fail.
		if nearest, slip := spell.Nearest(name, known); name != "" && columns[name] == nil && slip {
			return nil, fmt.Errorf("there is no column %.40q: did you mean %s?", cell, nearest)
		} else if name != "" && columns[name] == nil {
			return nil, fmt.Errorf("there is no column %.40q: the first row must name them, from %s. Put # before a name to leave its column out", cell, strings.Join(known, ", "))
		} else if name != "" && slices.Contains(header, name) {
			return nil, fmt.Errorf("the column %s is there twice", name)
		}
		header = append(header, name)
	}
	return header, nil
}

func caseOf(header, row []string) (c Case, err error) {
	for i, cell := range row {
		if cell = strings.TrimSpace(cell); cell == "" {
			continue
		}
		if i >= len(header) || header[i] == "" {
			return c, fmt.Errorf("cell %d is under no heading: if it belongs to the one before, put them in quotes", i+1)
		}
		if columns[header[i]](&c, cell); header[i] == "seeds" {
			c.Seeds, err = seedsOf(cell)
		}
	}
	return c, err
}
