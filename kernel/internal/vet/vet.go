// Package vet checks a config struct, and words what is wrong with it.
package vet

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-playground/validator/v10"

	"github.com/agenc-go/agenc/core/strict"
	"github.com/agenc-go/agenc/kernel/internal/panics"
)

// Checker judges settings. It remembers their types, so use one for many.
type Checker struct{ tags *validator.Validate }

// NewChecker returns a Checker.
func NewChecker() Checker { return Checker{validator.New(validator.WithRequiredStructEnabled())} }

// Problems returns what config's validate tags and Validate method refuse, each under the section's name.
func (c Checker) Problems(section string, config any) (problems []error) {
	if config == nil {
		return nil
	}
	// The validator panics on a tag that it does not know.
	err := panics.Contain(func() error { return c.tags.Struct(config) })
	if fields, ok := errors.AsType[validator.ValidationErrors](err); ok {
		for _, field := range fields {
			problems = append(problems, explain(section, reflect.ValueOf(config), field))
		}
	} else if err != nil {
		problems = append(problems, fmt.Errorf("%s: its config cannot be checked: %w", section, err))
	}
	if own, ok := config.(interface{ Validate() error }); ok {
		for _, err := range Unjoin(panics.Contain(own.Validate)) {
			problems = append(problems, fmt.Errorf("%s: %w", section, err))
		}
	}
	return problems
}

// Check judges a module's settings as building an agent does.
func Check(section string, config any) error {
	return errors.Join(NewChecker().Problems(section, config)...)
}

// Misfits returns a problem for each field of a struct that its validate tag refuses.
func Misfits(config any) (problems []*strict.Problem) {
	failures, _ := errors.AsType[validator.ValidationErrors](NewChecker().tags.Struct(config))
	for _, failed := range failures {
		path, hint := locate(reflect.ValueOf(config), failed.StructNamespace())
		text := strings.TrimSuffix("it "+requirement(failed)+": "+hint, ": ")
		problems = append(problems, &strict.Problem{Path: strings.TrimPrefix(path, "."), Err: errors.New(text)})
	}
	return problems
}

// Unjoin takes apart what errors.Join put together, so that each problem gets its own line.
func Unjoin(err error) (parts []error) {
	if err == nil {
		return nil
	}
	joined, ok := err.(interface{ Unwrap() []error })
	if !ok || !strings.Contains(err.Error(), "\n") {
		return []error{err}
	}
	for _, part := range joined.Unwrap() {
		parts = append(parts, Unjoin(part)...)
	}
	return parts
}

// explain words a failed tag. It leaves the value out, for that may be a secret.
func explain(section string, config reflect.Value, failed validator.FieldError) error {
	path, hint := locate(config, failed.StructNamespace())
	text := section + path + " " + requirement(failed)
	if hint != "" {
		text += ": " + hint
	}
	return errors.New(text)
}

// locate turns the validator's path of Go names into one of JSON names, and finds the field's hint.
func locate(v reflect.Value, namespace string) (path, hint string) {
	steps := splitPath(namespace)
	if reflect.Indirect(v).Type().Name() != "" {
		steps = steps[1:] // the type's own name
	}
	for _, step := range steps {
		name, index, _ := strings.Cut(step, "[")
		if v = concrete(v); v.Kind() != reflect.Struct {
			return path + "." + step, hint
		}
		field, _ := v.Type().FieldByName(name)
		hint = field.Tag.Get("hint")
		switch key, _, _ := strings.Cut(field.Tag.Get("json"), ","); {
		case key != "" && key != "-":
			path += "." + key
		case !field.Anonymous && field.Type.Kind() != reflect.Interface:
			path += "." + name
		}
		if v = v.FieldByName(name); index != "" {
			path += "[" + index
			v = element(v, strings.TrimSuffix(index, "]"))
		}
	}
	return path, hint
}

// element returns a list's own entry, since only that knows what its interfaces hold. For a map, the type must do.
func element(list reflect.Value, index string) reflect.Value {
	if i, err := strconv.Atoi(index); err == nil && list.Kind() == reflect.Slice && i < list.Len() {
		return list.Index(i)
	}
	return reflect.Zero(list.Type().Elem())
}

// splitPath splits at the dots that are not inside a map key's brackets.
func splitPath(namespace string) []string {
	depth := 0
	return strings.FieldsFunc(namespace, func(r rune) bool {
		switch r {
		case '[':
			depth++
		case ']':
			depth--
		}
		return r == '.' && depth == 0
	})
}

func concrete(v reflect.Value) reflect.Value {
	for {
		switch {
		case v.Kind() == reflect.Pointer && v.IsNil():
			v = reflect.Zero(v.Type().Elem())
		case v.Kind() == reflect.Pointer, v.Kind() == reflect.Interface:
			v = v.Elem()
		default:
			return v
		}
	}
}

func requirement(failed validator.FieldError) string {
	bound := failed.Param()
	switch failed.Kind() {
	case reflect.String:
		bound += " characters long"
	case reflect.Slice, reflect.Map:
		bound += " entries long"
	}
	switch tag := failed.Tag(); {
	case strings.HasPrefix(tag, "required"):
		return "is missing"
	case tag == "gte", tag == "min":
		return "must be at least " + bound
	case tag == "lte", tag == "max":
		return "must be at most " + bound
	case tag == "gt":
		return "must be more than " + bound
	case tag == "lt":
		return "must be less than " + bound
	case tag == "len":
		return "must be exactly " + bound
	case tag == "oneof":
		return "must be one of " + strings.ReplaceAll(failed.Param(), " ", ", ")
	case tag == "url", tag == "http_url":
		return "must be a URL, with its scheme"
	case failed.Param() != "":
		return "must satisfy " + tag + "=" + failed.Param()
	default:
		return "must be a valid " + tag
	}
}
