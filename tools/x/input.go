package x

import (
	"errors"
	"fmt"
	"regexp"

	"golang.org/x/text/unicode/norm"
)

const (
	maxPost    = 280
	linkLength = 23 // whatever its own
)

var (
	postName = regexp.MustCompile(`^\s*(?:https?://[\w.]+/(?:\w+/)+status/)?(\d{1,19})(?:[/?#]\S*)?\s*$`)
	userName = regexp.MustCompile(`^\s*(?:@|https?://[\w.]+/)?(\w{1,15})/?\s*$`)
)

// postID is a post's id, which a model may give as the post's address.
type postID string

func (id *postID) UnmarshalText(text []byte) error {
	found := postName.FindSubmatch(text)
	switch {
	case found != nil:
		*id = postID(found[1])
	case len(text) > 0:
		return fmt.Errorf("%q is not the id or the address of a post", text)
	}
	return nil
}

type postRef struct {
	ID postID `json:"id" jsonschema:"the post's id or address"`
}

func (in postRef) check() error {
	if in.ID == "" {
		return errors.New(`"id" is empty`)
	}
	return nil
}

// username is a user's name without its @.
type username string

func (name *username) UnmarshalText(text []byte) error {
	found := userName.FindSubmatch(text)
	if found == nil {
		return fmt.Errorf("%q is not a username: give one such as @name", text)
	}
	*name = username(found[1])
	return nil
}

type userRef struct {
	Username username `json:"username"`
}

var (
	link  = regexp.MustCompile(`https?://\S*[^\s.,;:!?)]`)
	emoji = regexp.MustCompile(`[\x{1F1E6}-\x{1F1FF}]{2}|[#*0-9]\x{FE0F}?\x{20E3}|` +
		`[\x{2190}-\x{2BFF}\x{1F000}-\x{1FAFF}](?:[\x{FE0F}\x{1F3FB}-\x{1F3FF}\x{E0020}-\x{E007F}]|\x{200D}[\x{2190}-\x{2BFF}\x{1F000}-\x{1FAFF}])*`)
)

// weigh counts characters as X does: a link is 23, and an emoji or a character of an East Asian script is 2.
func weigh(text string) (length int) {
	text = link.ReplaceAllStringFunc(norm.NFC.String(text), func(string) string {
		length += linkLength
		return ""
	})
	for _, r := range emoji.ReplaceAllString(text, "..") {
		if length++; r > 0x10FF && (r < 0x2000 || r > 0x200D) && (r < 0x2010 || r > 0x201F) && (r < 0x2032 || r > 0x2037) {
			length++
		}
	}
	return length
}
