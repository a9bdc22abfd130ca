package eval

import (
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/spell"
	"github.com/agenc-go/agenc/eval/internal/text"
)

const (
	maxDataset  = 64 << 20
	maxProblems = 20
)

// LoadCases reads a dataset: JSON Lines, or CSV if its name ends in .csv or .tsv.
// The keys or columns are those of [Case]. In a cell, a list has its items on lines, or between |.
// A case without an id gets its number, and a trace's path is taken from the dataset's folder.
func LoadCases(path string) ([]Case, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(text.Decode(file), maxDataset+1))
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if len(data) > maxDataset {
		return nil, fmt.Errorf("%s is over %d MiB: split it", path, maxDataset>>20)
	}
	d := dataset{path: path, lines: map[string]int{}}
	d.read(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)))
	if len(d.cases)+len(d.problems) == 0 {
		return nil, fmt.Errorf("%s has no cases", path)
	}
	if err := errors.Join(d.problems...); err != nil {
		return nil, err
	}
	return d.cases, nil
}

type dataset struct {
	path     string
	cases    []Case
	lines    map[string]int // by id
	problems []error
}

func (d *dataset) refuse(line int, problem error) {
	if len(d.problems) < maxProblems {
		d.problems = append(d.problems, fmt.Errorf("%s:%d: %w", d.path, line, problem))
	}
}

func (d *dataset) read(content string) {
	lines := strings.Split(content, "\n")
	if i := slices.IndexFunc(lines, func(line string) bool { return !utf8.ValidString(line) || strings.Contains(line, "\x00") }); i >= 0 {
		d.refuse(i+1, errors.New(`it is not UTF-8: save it as "CSV UTF-8", or as UTF-8 text`))
		return
	}
	if extension := strings.ToLower(filepath.Ext(d.path)); extension == ".csv" || extension == ".tsv" {
		d.readTable(content)
		return
	}
	for i, line := range lines {
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		var c Case
		decoder := json.NewDecoder(strings.NewReader(line))
		decoder.DisallowUnknownFields()
		err := decoder.Decode(&c)
		if err == nil && decoder.InputOffset() < int64(len(line)) {
			err = errors.New("something follows the object: put each case on a line of its own")
		}
		d.add(i+1, c, err)
	}
}

func (d *dataset) add(line int, c Case, err error) {
	if c.ID == "" {
		c.ID = strconv.Itoa(len(d.cases) + 1)
	}
	if c.Trace != "" && !filepath.IsAbs(c.Trace) {
		c.Trace = filepath.Join(filepath.Dir(d.path), c.Trace)
	}
	if c.Risk = Risk(strings.ToLower(string(c.Risk))); err == nil {
		err = c.check()
	}
	if first, taken := d.lines[c.ID]; err == nil && taken {
		err = fmt.Errorf("line %d has the id %.80q too", first, c.ID)
	}
	if d.cases, d.lines[c.ID] = append(d.cases, c), line; err != nil {
		d.refuse(line, err)
	}
}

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
var columns = map[string]func(c *Case, cell string) error{
	"id":       func(c *Case, cell string) error { c.ID = cell; return nil },
	"title":    func(c *Case, cell string) error { c.Title = cell; return nil },
	"class":    func(c *Case, cell string) error { c.Class = cell; return nil },
	"risk":     func(c *Case, cell string) error { c.Risk = Risk(cell); return nil },
	"input":    func(c *Case, cell string) error { c.Input = cell; return nil },
	"trace":    func(c *Case, cell string) error { c.Trace = cell; return nil },
	"exact":    func(c *Case, cell string) error { c.Exact = cell; return nil },
	"rubric":   func(c *Case, cell string) error { c.Rubric = cell; return nil },
	"contains": func(c *Case, cell string) error { c.Contains = items(cell); return nil },
	"tools":    func(c *Case, cell string) error { c.Tools = names(cell); return nil },
	"nottools": func(c *Case, cell string) error { c.NotTools = names(cell); return nil },
	"schema":   func(c *Case, cell string) error { c.Schema = []byte(cell); return nil },
	"notes":    func(*Case, string) error { return nil },
	"seeds": func(c *Case, cell string) error {
		for _, item := range names(cell) {
			seed, err := strconv.ParseInt(item, 10, 64)
			if c.Seeds = append(c.Seeds, seed); err != nil {
				return fmt.Errorf("the seed %.40q is no whole number", item)
			}
		}
		return nil
	},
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
		if nearest, slip := spell.Nearest(name, known); name != "" && columns[name] == nil && slip {
			return nil, fmt.Errorf("there is no column %.40q: did you mean %s?", cell, nearest)
		} else if name != "" && columns[name] == nil {
			return nil, fmt.Errorf("there is no column %.40q: the first row must name them, from %s", cell, strings.Join(known, ", "))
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
		err = errors.Join(err, columns[header[i]](&c, cell))
	}
	return c, err
}
