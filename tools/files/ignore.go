package files

import (
	"io"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/agenc-go/agenc/tools/internal/confine"
)

// ignoreRule is a line of the .gitignore in dir.
type ignoreRule struct {
	dir, pattern        string
	negated, onlyFolder bool
}

// inherited returns the rules of the folders above dir.
func (w *walker) inherited(dir string) []ignoreRule {
	if dir == "." {
		return nil
	}
	return append(w.inherited(path.Dir(dir)), w.rulesIn(path.Dir(dir))...)
}

func (w *walker) rulesIn(dir string) []ignoreRule {
	if w.all {
		return nil
	}
	file, err := confine.OpenChecked(w.root, path.Join(dir, ".gitignore"), os.O_RDONLY, confine.IsFile)
	if err != nil {
		return nil
	}
	defer file.Close()
	text, _ := io.ReadAll(io.LimitReader(decoded(file), 1<<20))
	return parseIgnored(dir, string(text))
}

func parseIgnored(dir, text string) (rules []ignoreRule) {
	for line := range strings.Lines(text) {
		if line = strings.TrimRight(line, " \r\n"); line == "" || line[0] == '#' {
			continue
		}
		rule := ignoreRule{dir: dir}
		line, rule.negated = strings.CutPrefix(line, "!")
		line, rule.onlyFolder = strings.CutSuffix(line, "/")
		if rule.pattern = anywhere(line); strings.HasSuffix(line, "/**") {
			rule.pattern += "/*" // for Git, that is what a folder holds, without the folder
		}
		rules = append(rules, rule)
	}
	return rules
}

func ignored(rules []ignoreRule, name string, isFolder bool) bool {
	for _, rule := range slices.Backward(rules) {
		if (isFolder || !rule.onlyFolder) && doublestar.MatchUnvalidated(rule.pattern, strings.TrimPrefix(name, rule.dir+"/")) {
			return !rule.negated
		}
	}
	return false
}
