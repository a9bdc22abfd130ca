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

// Seal says what a pack hides. Actors always get pseudonyms, and hashes that would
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
	h.Key, h.Drop = cmp.Or(h.Key, secret.Value(rand.Text())), append([]string{"hash"}, s.Drop...)
	// The longest first, so that a name within another leaves no rest.
	actors = slices.Compact(slices.SortedFunc(slices.Values(actors), func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) }))
	var patterns []string
	for _, actor := range slices.DeleteFunc(actors, func(a string) bool { return a == "" }) {
		pattern := regexp.QuoteMeta(strings.ToValidUTF8(actor, ""))
		if shortWord.MatchString(actor) { // "ann" is not in "planning"
			pattern = `\b` + pattern + `\b`
		}
		patterns = append(patterns, pattern)
	}
	if len(patterns) > 0 {
		h.actors = regexp.MustCompile(strings.Join(patterns, "|"))
	}
	return h.hide
}

var shortWord = regexp.MustCompile(`^\w{1,20}$`)

func (h hider) text(text string) string {
	if h.actors != nil {
		text = h.actors.ReplaceAllStringFunc(text, func(actor string) string {
			mac := hmac.New(sha256.New, []byte(h.Key))
			mac.Write([]byte(actor))
			return fmt.Sprintf("actor-%.6x", mac.Sum(nil))
		})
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
			case field == "actors":
				hidden[h.text(key)] = value
			default:
				hidden[key] = h.within(key, value)
			}
		}
		return hidden
	}
	return tree
}
