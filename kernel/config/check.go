package config

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/strict"
	"github.com/agenc-go/agenc/kernel/internal/vet"
)

// Errorf is for a Validate method that knows which of its keys is at fault.
func Errorf(key, format string, args ...any) error {
	return &strict.Problem{Path: key, Err: fmt.Errorf(format, args...)}
}

// check returns what value's tags and Validate methods refuse, but for what only follows from the known problems.
func check(value any, root *strict.Node, known []*strict.Problem) []*strict.Problem {
	found := slices.Concat(vet.Misfits(value), validate(reflect.ValueOf(value), ""))
	found = slices.DeleteFunc(found, func(p *strict.Problem) bool {
		return slices.ContainsFunc(known, func(k *strict.Problem) bool { return within(k.Path, p.Path) })
	})
	for _, p := range found {
		inner, _, _ := strings.Cut(p.Err.Error(), ": ") // a message may begin with a path of its own
		p.Line = root.LineOf(strict.Join(p.Path, inner))
	}
	return found
}

func within(path, outer string) bool {
	rest, ok := strings.CutPrefix(path, outer)
	return ok && (rest == "" || rest[0] == '.' || rest[0] == '[')
}

// validate calls the outermost Validate method of each section, and the root's.
func validate(v reflect.Value, path string) (problems []*strict.Problem) {
	if v = reflect.Indirect(v); !v.IsValid() {
		return nil
	}
	if own, ok := v.Interface().(interface{ Validate() error }); ok {
		if problems = problemsIn(own.Validate(), path); path != "" {
			return problems
		}
	}
	if v.Kind() == reflect.Slice {
		for i := range v.Len() {
			problems = append(problems, validate(v.Index(i), fmt.Sprintf("%s[%d]", path, i))...)
		}
	}
	parts := members(v)
	for _, key := range slices.Sorted(maps.Keys(parts)) {
		problems = append(problems, validate(parts[key], strict.Join(path, key))...)
	}
	return problems
}

// members returns what a struct or a map holds, by key.
func members(v reflect.Value) map[string]reflect.Value {
	parts := map[string]reflect.Value{}
	switch v.Kind() {
	case reflect.Struct:
		for key, index := range strict.Fields(v.Type()) {
			parts[key] = v.FieldByIndex(index)
		}
	case reflect.Map:
		for key, value := range v.Seq2() {
			parts[key.String()] = value
		}
	}
	return parts
}

func problemsIn(err error, path string) (problems []*strict.Problem) {
	for _, part := range vet.Unjoin(err) {
		p, ok := errors.AsType[*strict.Problem](part)
		if !ok {
			p = &strict.Problem{Err: part}
		}
		problems = append(problems, &strict.Problem{Line: p.Line, Path: strict.Join(path, p.Path), Err: p.Err})
	}
	return problems
}

// differences returns the dotted paths at which two values of one type differ. A list is one value.
func differences(a, b reflect.Value, path string) (paths []string) {
	a, b = reflect.Indirect(a), reflect.Indirect(b)
	if a.IsValid() != b.IsValid() {
		return []string{path}
	}
	ours, theirs := members(a), members(b)
	keys := slices.AppendSeq(slices.Collect(maps.Keys(ours)), maps.Keys(theirs))
	if len(keys) == 0 && a.IsValid() && a.Kind() != reflect.Map && !reflect.DeepEqual(a.Interface(), b.Interface()) {
		return []string{path}
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		paths = append(paths, differences(ours[key], theirs[key], strict.Join(path, key))...)
	}
	return paths
}
