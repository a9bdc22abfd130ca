package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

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
