package marketplace

import (
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"
)

// The bounds of texts, in characters, and of lists.
const (
	longestTitle, longestLine, longestText = 256, 512, 4096
	mostDeliverables, mostLinks, mostNotes = 50, 10, 16
)

var validID = regexp.MustCompile(`^[a-z0-9:_-]{1,96}$`)

func tidy(id string) string { return strings.ToLower(strings.TrimSpace(id)) }

// faults collects all that is wrong with some input.
type faults []string

func (f *faults) require(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}

func (f *faults) text(what, text string, least, most int) {
	f.require(len(strings.TrimSpace(text)) >= least, "the %s is missing", what)
	f.require(utf8.RuneCountInString(text) <= most, "the %s is over %d characters", what, most)
}

func (f faults) err() error {
	if len(f) == 0 {
		return nil
	}
	return ErrValidation.Because("%s", strings.Join(f[:min(len(f), mostNotes)], "; "))
}
