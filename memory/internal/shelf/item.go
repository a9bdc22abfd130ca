// Package shelf keeps searchable items in a Store, and their indexes in a bounded cache.
//
// A shelf is the unit of privacy: a search reads one shelf and can see no other.
package shelf

import (
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/store"
)

// Shelf names a set of items. It holds a document for each, and a stream that lists their changes.
type Shelf store.Space

// Key returns the key of an item in one of the shelf's folders.
func (s Shelf) Key(folder, name string) string { return store.Space(s).Key(folder, name) }

// Folder selects the items that came from one session or one document.
func (s Shelf) Folder(name string) store.Range { return store.Space(s).Sub(name).All() }

// All selects every item.
func (s Shelf) All() store.Range { return store.Space(s).All() }

func (s Shelf) changes() string { return string(s) + "changes" }

// Item is one passage. Once it is on a shelf it is shared, and never changes.
type Item struct {
	Key     string `json:"-"`
	Version int64  `json:"-"`

	Text       string    `json:"text"`
	Role       string    `json:"role"`
	Provenance string    `json:"provenance"`
	Session    string    `json:"session,omitempty"`
	Person     string    `json:"person,omitempty"` // in whose turn it was said
	Document   string    `json:"document,omitempty"`
	Title      string    `json:"title,omitempty"`
	At         time.Time `json:"at"`
	Confidence float64   `json:"confidence"`
	Salience   float64   `json:"salience"`

	// Model made the Vector. Without a Vector, it refused the text.
	Model  string `json:"model,omitempty"`
	Vector Vector `json:"vector,omitempty"`
}

// Content returns what the item is found by.
func (i *Item) Content() string {
	if i.Title == "" {
		return i.Text
	}
	return i.Title + "\n" + i.Text
}

// Vector is stored as base64 of little-endian floats.
type Vector []float32

// MarshalText implements [encoding.TextMarshaler].
func (v Vector) MarshalText() ([]byte, error) {
	raw, err := binary.Append(nil, binary.LittleEndian, []float32(v))
	return base64.StdEncoding.AppendEncode(nil, raw), err
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (v *Vector) UnmarshalText(text []byte) error {
	raw, err := base64.StdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	if len(raw)%4 != 0 {
		return fmt.Errorf("a vector of %d bytes is cut short", len(raw))
	}
	*v = make(Vector, len(raw)/4)
	_, err = binary.Decode(raw, binary.LittleEndian, []float32(*v))
	return err
}
