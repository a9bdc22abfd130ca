package evidence

import (
	"cmp"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/secret"
)

// Seal says what a pack hides. Actors always get pseudonyms, and ids and hashes that would
// confirm a guess are dropped. The chain is public: whoever has a transaction's
// signature or a task's address can look up who acted, so drop those too for a stranger.
type Seal struct {
	// Drop names fields, at any depth.
	Drop []string
	// Mask is applied to every text.
	Mask []*regexp.Regexp
	// Key gives an actor the same pseudonym in several packs. By default each pack has its own.
	Key secret.Value
}

type hider struct {
	Seal
	actors *regexp.Regexp // nil if there are none
}

func (s *Seal) hider(actors []string) func(any) any {
	if s == nil {
		return func(tree any) any { return tree }
	}
	h := hider{Seal: *s}
	h.Key, h.Drop = cmp.Or(h.Key, secret.Value(rand.Text())), append([]string{"hash", "id"}, s.Drop...)
	// The longest first, so that a name within another leaves no rest.
	actors = slices.Compact(slices.SortedFunc(slices.Values(actors), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }))
	var patterns []string
	for _, actor := range slices.DeleteFunc(actors, func(a string) bool { return a == "" }) {
		patterns = append(patterns, regexp.QuoteMeta(strings.ToValidUTF8(actor, "")))
	}
	if len(patterns) > 0 {
		h.actors = regexp.MustCompile(strings.Join(patterns, "|"))
	}
	return h.hide
}

// shortName is the length up to which a name may be part of a word by chance, as "ann" is of "planning".
const shortName = 20

var (
	wordBefore = regexp.MustCompile(`(^|[^\\])[A-Za-z0-9]$`) // not the letter of an escape, as in JSON's \n
	wordAfter  = regexp.MustCompile(`^[A-Za-z0-9]`)
)

func (h hider) rename(text string) string {
	var renamed strings.Builder
	done := 0
	for _, at := range h.actors.FindAllStringIndex(text, -1) {
		from, to := at[0], at[1]
		if to-from <= shortName && (wordBefore.MatchString(text[max(from-2, 0):from]) || wordAfter.MatchString(text[to:])) {
			continue
		}
		mac := hmac.New(sha256.New, []byte(h.Key))
		mac.Write([]byte(text[from:to]))
		fmt.Fprintf(&renamed, "%sactor-%.6x", text[done:from], mac.Sum(nil))
		done = to
	}
	return renamed.String() + text[done:]
}

func (h hider) text(text string) string {
	if h.actors != nil {
		text = h.rename(text)
	}
	for _, pattern := range h.Mask {
		text = pattern.ReplaceAllLiteralString(text, secret.Mask)
	}
	return text
}

func (h hider) hide(tree any) any { return h.within("", tree) }

func (h hider) within(field string, tree any) any {
	switch tree := tree.(type) {
	case string:
		return h.text(tree)
	case []any:
		for i, item := range tree {
			tree[i] = h.within(field, item)
		}
	case map[string]any:
		hidden := map[string]any{}
		for key, value := range tree {
			switch {
			case slices.Contains(h.Drop, key) || field == "files" && key == "data": // no pattern can see into a file
			case field == "actors" || field == "tasks" || field == "runs": // whose keys are data
				hidden[h.text(key)] = value
			default:
				hidden[key] = h.within(key, value)
			}
		}
		return hidden
	}
	return tree
}
