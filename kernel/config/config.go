// Package config reads a YAML file into a struct, changes it without disturbing
// what people wrote in it, and applies its changes to a running agent.
//
// The struct is the schema. Keys are its json tags, and its validate tags and
// Validate methods check the values, as for a module's manifest.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/strict"
	"github.com/agenc-go/agenc/kernel/internal/vet"
	"github.com/agenc-go/agenc/kernel/internal/yamltree"
)

// File describes a config file whose content is a T.
type File[T any] struct {
	Path string
	// Optional makes a file that does not exist count as an empty one.
	Optional bool
	// MaxBytes bounds the file: 1 MiB.
	MaxBytes int

	// Version is the configVersion that T stands for: 1. Migrations holds the step from each earlier one to the next.
	Version    int
	Migrations map[int]Migration
	// Deprecated names, by dotted path, the key to write in place of one that is no longer read.
	Deprecated map[string]string
	// Verbatim lists each NAME for which ${NAME} is somebody's template, and no variable of the environment.
	Verbatim []string
	// Complete, if set, adds what does not come from the file, before the result is checked.
	Complete func(*T)
}

// Document is a config file as it was read.
type Document[T any] struct {
	Value T
	// Version is the file's own, before any migration.
	Version int
	// Secrets are the values of its [secret.Value] fields.
	Secrets []secret.Value

	saved  []byte // as on disk
	source source // after the migrations
	hidden map[*strict.Node]bool
}

// Error lists all that is wrong with a file.
type Error struct {
	Path     string
	Problems []error
}

func (e *Error) Error() string {
	if len(e.Problems) == 1 {
		return fmt.Sprintf("%s: %v", e.Path, e.Problems[0])
	}
	var text strings.Builder
	fmt.Fprintf(&text, "%s has %d problems:", e.Path, len(e.Problems))
	for _, problem := range e.Problems {
		fmt.Fprintf(&text, "\n  - %v", problem)
	}
	return text.String()
}

func (e *Error) Unwrap() []error { return e.Problems }

// Load reads and checks the file. Its error is an [*Error].
func (f File[T]) Load() (*Document[T], error) {
	data, err := f.read()
	if err != nil {
		return nil, f.fault(err)
	}
	return f.Parse(data)
}

func (f File[T]) read() ([]byte, error) {
	file, err := os.Open(f.Path)
	if f.Optional && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, errors.Unwrap(err) // without the path, which an Error has
	}
	defer file.Close()
	return io.ReadAll(io.LimitReader(file, int64(f.maxBytes())+1))
}

func (f File[T]) maxBytes() int { return cmp.Or(f.MaxBytes, yamltree.MaxBytes) }

func (f File[T]) fault(err error) error { return &Error{f.Path, vet.Unjoin(err)} }

// Parse is Load for what the file might hold.
func (f File[T]) Parse(data []byte) (*Document[T], error) {
	doc := &Document[T]{saved: data, hidden: map[*strict.Node]bool{}}
	text, err := yamltree.Text(data, f.maxBytes())
	if err == nil {
		doc.source, err = parse(text)
	}
	if err == nil {
		doc.Version, err = f.migrate(&doc.source)
	}
	if err != nil {
		return nil, f.fault(err)
	}
	root := *doc.source.root
	root.Pairs = slices.DeleteFunc(slices.Clone(root.Pairs), func(p strict.Pair) bool { return p.Key == versionKey })
	problems := problemsIn(strict.Decode(&root, &doc.Value, strict.Options{
		Sections: true, Replaced: f.Deprecated,
		Expand: func(n *strict.Node, t reflect.Type) (string, error) {
			if t != reflect.TypeFor[secret.Value]() {
				return expand(n.Text, f.Verbatim)
			}
			value, err := expandSecret(n.Text)
			doc.hidden[n], doc.Secrets = true, append(doc.Secrets, secret.Value(value))
			return value, err
		},
	}), "")
	if f.Complete != nil {
		f.Complete(&doc.Value)
	}
	if problems = append(problems, check(doc.Value, &root, problems)...); len(problems) == 0 {
		doc.findSecrets(doc.source.root, false)
		return doc, nil
	}
	slices.SortStableFunc(problems, func(a, b *strict.Problem) int { return cmp.Compare(a.Line, b.Line) })
	wrong := &Error{Path: f.Path}
	for _, p := range problems {
		wrong.Problems = append(wrong.Problems, p)
	}
	return nil, wrong
}

// source is a file's text together with its syntax.
type source struct {
	text string
	root *strict.Node
}

func parse(text string) (source, error) {
	root, err := yamltree.Parse(text)
	if root == nil || root.Kind == strict.Null {
		root = &strict.Node{Kind: strict.Mapping}
	}
	return source{text, root}, err
}
