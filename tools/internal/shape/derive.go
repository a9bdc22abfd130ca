package shape

import (
	"cmp"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
)

// Derive returns the shape of what encoding/json decodes into t. Values may nest maxDepth levels deep.
//
// The library derives the scalars. Its rules for the rest are not those of
// encoding/json, and its nullable and boolean schemas upset some providers.
func Derive(t reflect.Type, maxDepth int) (*Shape, error) {
	if t == nil {
		return nil, errors.New("a nil type has no schema: name a Go type")
	}
	if HasFields(t) && t.NumField() > 0 && !slices.ContainsFunc(reflect.VisibleFields(t), reflect.StructField.IsExported) {
		return nil, fmt.Errorf("%v has no exported field, so JSON can fill none: begin their names with capitals", t)
	}
	plain, err := derive(t, false)
	if err != nil {
		return nil, fmt.Errorf("%v has no JSON form: %w", t, err)
	}
	shown, err := json.Marshal(plain)
	if err != nil {
		return nil, err
	}
	checked, err := derive(t, true)
	if err != nil {
		return nil, err
	}
	return newShape(shown, newGraph(checked), t, maxDepth)
}

// HasFields reports whether t is a struct that JSON fills field by field. One
// that decodes itself is taken to do so if it has json tags.
func HasFields(t reflect.Type) bool {
	if t.Kind() != reflect.Struct || decodes[encoding.TextUnmarshaler](t) {
		return false
	}
	fields, _ := fieldsOf(t)
	return !decodes[json.Unmarshaler](t) || slices.ContainsFunc(fields, func(f field) bool { return f.tagged })
}

func decodes[I any](t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[I]())
}

func derive(t reflect.Type, checked bool) (*jsonschema.Schema, error) {
	d := deriver{checked: checked, recursive: map[reflect.Type]string{}, defs: map[string]*jsonschema.Schema{}}
	root, err := d.schema(t)
	if err == nil && len(d.defs) > 0 {
		root.Defs = d.defs
	}
	return root, err
}

type deriver struct {
	// checked asks for the schema that validates. Beyond the one that a model
	// is shown, it takes null for "none", which models write unasked.
	checked   bool
	open      []reflect.Type
	recursive map[reflect.Type]string // names in defs
	defs      map[string]*jsonschema.Schema
}

// schema writes t out in place, with a $ref only where t contains itself.
func (d *deriver) schema(t reflect.Type) (*jsonschema.Schema, error) {
	if t.Name() != "" && slices.Contains(d.open, t) {
		if t.Kind() == reflect.Pointer {
			return nil, fmt.Errorf("%v points to itself: use a struct", t)
		}
		d.recursive[t] = cmp.Or(d.recursive[t], "type"+strconv.Itoa(len(d.recursive)+1))
		return &jsonschema.Schema{Ref: "#/$defs/" + d.recursive[t]}, nil
	}
	d.open = append(d.open, t)
	s, err := d.expand(t)
	d.open = d.open[:len(d.open)-1]
	if name := d.recursive[t]; name != "" {
		d.defs[name] = s.CloneSchemas()
	}
	return s, err
}

func (d *deriver) expand(t reflect.Type) (*jsonschema.Schema, error) {
	switch t {
	case reflect.TypeFor[time.Time]():
		return &jsonschema.Schema{Type: "string", Description: "a time such as 2006-01-02T15:04:05Z"}, nil
	case reflect.TypeFor[time.Duration]():
		return &jsonschema.Schema{Type: "integer", Description: "in nanoseconds"}, nil
	case reflect.TypeFor[json.Number]():
		return &jsonschema.Schema{Type: "number"}, nil
	case reflect.TypeFor[big.Int]():
		return &jsonschema.Schema{Type: "integer"}, nil
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return d.schema(t.Elem())
	case HasFields(t):
		return d.object(t)
	case decodes[encoding.TextUnmarshaler](t):
		return &jsonschema.Schema{Type: "string"}, nil
	case decodes[json.Unmarshaler](t), kind == reflect.Interface && t.NumMethod() == 0:
		// Without a keyword, it would be written as the schema "true".
		return &jsonschema.Schema{Description: "any JSON value"}, nil
	case isScalar(t):
		return jsonschema.ForType(t, nil)
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !decodesItself(t.Elem()):
		return &jsonschema.Schema{Type: "string", Description: "in base64"}, nil
	case kind == reflect.Slice, kind == reflect.Array:
		return d.array(t)
	case kind == reflect.Map:
		return d.dictionary(t)
	}
	return nil, fmt.Errorf(`JSON cannot hold a %v: change the type, or tag the field json:"-"`, t)
}

func decodesItself(t reflect.Type) bool {
	return decodes[json.Unmarshaler](t) || decodes[encoding.TextUnmarshaler](t)
}

func (d *deriver) object(t reflect.Type) (*jsonschema.Schema, error) {
	fields, err := fieldsOf(t)
	if err != nil {
		return nil, err
	}
	s := &jsonschema.Schema{
		Type:                 "object",
		Properties:           map[string]*jsonschema.Schema{},
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, f := range fields {
		if s.Properties[f.name], err = d.property(f); err != nil {
			return nil, fmt.Errorf("field %s: %w", f.Name, err)
		}
		s.PropertyOrder = append(s.PropertyOrder, f.name)
		if !f.optional {
			s.Required = append(s.Required, f.name)
		}
	}
	return s, nil
}

// keyword is how other libraries' tags begin.
var keyword = regexp.MustCompile(`^(required(,|$)|(description|title|enum|default|pattern|format|m(in|ax)(imum|Length|Items))=)`)

func (d *deriver) property(f field) (*jsonschema.Schema, error) {
	s, err := d.schema(f.Type)
	if err != nil {
		return nil, err
	}
	if f.quoted {
		s = &jsonschema.Schema{Type: "string", Description: cmp.Or(typeWords[s.Type], "a value") + " as JSON inside a string"}
	}
	if own := f.Tag.Get("jsonschema"); keyword.MatchString(own) {
		return nil, fmt.Errorf("its jsonschema tag %q would bind nothing, being only a description: write it in words, or give the tool a Schema", own)
	} else if own != "" && s.Description != "" {
		s.Description = own + " (" + s.Description + ")"
	} else if own != "" {
		s.Description = own
	}
	// A required pointer has no way but null to say "none", so there the model is told of it.
	if d.checked && (f.optional || canBeNil(f.Type)) || !f.optional && f.Type.Kind() == reflect.Pointer {
		return orNull(s), nil
	}
	return s, nil
}

func (d *deriver) array(t reflect.Type) (*jsonschema.Schema, error) {
	items, err := d.element(t.Elem())
	s := &jsonschema.Schema{Type: "array", Items: items}
	if t.Kind() == reflect.Array {
		s.MinItems, s.MaxItems = new(t.Len()), new(t.Len())
	}
	return s, err
}

func (d *deriver) dictionary(t reflect.Type) (*jsonschema.Schema, error) {
	values, err := d.element(t.Elem())
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: values}
	switch key := reflect.Zero(t.Key()); {
	case key.Kind() == reflect.String, decodes[encoding.TextUnmarshaler](t.Key()):
	case key.CanInt(), key.CanUint():
		s.Description = "its keys are integers"
		if d.checked {
			// One spelling for each key, or "1" and "01" would be a hidden duplicate.
			s.PropertyNames = &jsonschema.Schema{Pattern: "^(0|-?[1-9][0-9]*)$"}
		}
	default:
		return nil, fmt.Errorf("JSON has no keys of type %v: use strings or integers", t.Key())
	}
	return s, err
}

func (d *deriver) element(t reflect.Type) (*jsonschema.Schema, error) {
	s, err := d.schema(t)
	if err == nil && d.checked && canBeNil(t) {
		s = orNull(s)
	}
	return s, err
}

func canBeNil(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer || t.Kind() == reflect.Slice || t.Kind() == reflect.Map
}

func orNull(s *jsonschema.Schema) *jsonschema.Schema {
	switch {
	case s.Ref != "":
		return &jsonschema.Schema{Description: s.Description, AnyOf: []*jsonschema.Schema{{Ref: s.Ref}, {Type: "null"}}}
	case s.Type != "":
		s.Type, s.Types = "", []string{s.Type, "null"}
	}
	return s
}
