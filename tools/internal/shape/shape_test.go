package shape

import (
	"net/http"
	"net/http/httptest"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func compiled(t testing.TB, schema string) *Shape {
	t.Helper()
	s, err := Compile([]byte(schema), 128)
	require.NoError(t, err)
	return s
}

// verdicts maps values to a part of their error, or to "" if they pass.
func verdicts(t *testing.T, s *Shape, cases map[string]string) {
	t.Helper()
	for value, want := range cases {
		for _, err := range []error{s.Validate([]byte(value)), s.validateFully([]byte(value))} {
			if want == "" {
				assert.NoError(t, err, "%.200s", value)
			} else if assert.ErrorContains(t, err, want, "%.200s", value) {
				assert.Less(t, len(err.Error()), 1000)
			}
		}
	}
}

func TestIntegersKeepAllTheirBits(t *testing.T) {
	type numbers struct {
		I int64   `json:"i,omitempty"`
		U uint64  `json:"u,omitempty"`
		B int8    `json:"b,omitempty"`
		F float32 `json:"f,omitempty"`
	}
	verdicts(t, derived[numbers](t), map[string]string{
		`{"i":9007199254740993,"u":18446744073709551615}`: "",
		`{"i":-9223372036854775808,"b":-128}`:             "",
		`{"i":9223372036854775808}`:                       `"i" must be an integer from -9223372036854775808 to 9223372036854775807`,
		`{"u":18446744073709551616}`:                      `"u" must be an integer from 0 to 18446744073709551615`,
		`{"u":-1}`:                                        `"u" breaks the rule "minimum"`,
		`{"b":128}`:                                       `"maximum":127`,
		`{"i":5.0}`:                                       "without a point or an exponent, not 5.0",
		`{"i":5.5}`:                                       `"i" must be an integer, not 5.5`,
		`{"f":1e39}`:                                      "does not fit a float32",
		`{"f":1e999999999}`:                               `"f" is too large a number`,
	})
	verdicts(t, compiled(t, `{"type":"object","properties":{"e":{"enum":[9007199254740993]},"c":{"const":18446744073709551615},
		"m":{"type":"integer","maximum":9007199254740992}}}`), map[string]string{
		`{"e":9007199254740993,"c":18446744073709551615,"m":9007199254740992}`: "",
		`{"e":9007199254740992}`:     `"e" must be one of [9007199254740993]`,
		`{"c":18446744073709551614}`: `"c" breaks the rule "const"`,
		`{"m":9007199254740993}`:     `"m" breaks the rule "maximum"`,
	})
}

func TestMistakesAreWordedForAModel(t *testing.T) {
	type input struct {
		Path  string         `json:"path"`
		Count int            `json:"count,omitempty"`
		When  time.Time      `json:"when,omitzero"`
		Tree  *tree          `json:"tree,omitempty"`
		Keys  map[int]string `json:"keys,omitempty"`
		Any   any            `json:"any,omitempty"`
	}
	nested := func(levels int) string {
		return `{"path":"","any":` + strings.Repeat("[", levels-1) + strings.Repeat("]", levels-1) + "}"
	}
	verdicts(t, derived[input](t), map[string]string{
		`{"path":"a","count":null,"tree":{"name":"n","next":null}}`: "",
		`{"file":"a","count":"3"}`:                                  `"path" is required; "count" must be an integer, not a string; "file" is unknown: use only ["any","count","keys","path","tree","when"]`,
		`{"path":null}`:                                             `"path" must be a string, not null`,
		`{"path":"a","Path":"b"}`:                                   `"Path" is unknown`,
		`{"path":"a","p\u0061th":"b"}`:                              `"path" is given twice`,
		`{"path":"a","any":[{"k":1,"k":2}]}`:                        `"any[0].k" is given twice`,
		`{"path":"a","tree":{"name":"n","kids":[{"name":1}]}}`:      `"tree.kids[0].name" must be a string, not 1`,
		`{"path":"a","when":"tomorrow"}`:                            `2006-01-02T15:04:05`,
		`{"path":"a","keys":{"1":"x","01":"y"}}`:                    `"pattern"`,
		`{"` + strings.Repeat("é", 9000) + `":1}`:                   "is unknown",
		`"a"`:           "the value must be an object, not a string",
		`{"path":"a"`:   "not valid JSON (unexpected end of JSON input",
		`{"path":""}{}`: "not valid JSON",
		`{path:1}`:      "invalid character 'p'",
		``:              "not valid JSON",
		nested(128):     "",
		nested(129):     "more than 128 levels",
		nested(100_000): "more than 128 levels",
	})
}

func TestKeysCannotSlipPastTheSchemaByTheirCase(t *testing.T) {
	s := compiled(t, `{"type":"object","$defs":{"line":{"properties":{"cents":{"maximum":100}}}},"allOf":[{"$ref":"#/$defs/line"}],
		"properties":{"lines":{"items":{"$ref":"#/$defs/line"}},"env":{"type":"object"},"a":{},"A":{}}}`)
	verdicts(t, s, map[string]string{
		`{"cents":1,"extra":2,"a":1,"A":2}`:      "",
		`{"env":{"Cents":1,"PATH":1,"Path":2}}`:  "",
		`{"Cents":999}`:                          `"Cents" differs from "cents" only in case`,
		`{"cents":1,"centſ":999}`:                "only in case",
		`{"lines":[{"cents":1},{"CENTS":9999}]}`: `"lines[1].CENTS" differs`,
		`{"extra":1,"Extra":2}`:                  "only in case",
	})
}

func TestAGivenSchemaIsShownAsWrittenWithProperties(t *testing.T) {
	s := compiled(t, "\uFEFF"+`{"$schema": "http://json-schema.org/draft-04/schema#", "type": "object", "properties": {
		"z": {"type": "object", "default": {"type": "object"}}, "a/b": {"anyOf": [{"type": "object", "properties": null}, {}]},
		"n": {"const": 9007199254740993}}}`)
	assert.Equal(t, `{"$schema":"http://json-schema.org/draft-04/schema#","type":"object","properties":{`+
		`"z":{"type":"object","default":{"type":"object"},"properties":{}},"a/b":{"anyOf":[{"type":"object","properties":{}},{}]},`+
		`"n":{"const":9007199254740993}}}`, string(s.Schema()))
	verdicts(t, s, map[string]string{`{"z":{}}`: "", `{"z":1}`: "must be an object"})
	assert.Equal(t, `{"type":"object","properties":{}}`, string(compiled(t, `{"type":"object"}`).Schema()))
}

func TestBadSchemas(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a reference was fetched") }))
	defer server.Close()
	for schema, want := range map[string]string{
		`{"type":"object"`:                 "not valid JSON",
		`{"type":"array"}`:                 "root is not an object",
		`true`:                             "root is not an object",
		`null`:                             "root is not an object",
		`{"type":"object","required":"a"}`: "required",
		`{"type":"object","properties":{"a":null}}`:                     "nil",
		`{"type":"object","properties":{"a":{"type":"int"}}}`:           `#/properties/a has the unknown type "int"`,
		`{"type":"object","properties":{"a":{"pattern":"(?=x)"}}}`:      "syntax of Go's regexp",
		`{"type":"object","properties":{"a":{"$ref":"#/$defs/gone"}}}`:  "no pointer into this schema",
		`{"type":"object","$ref":"` + server.URL + `"}`:                 "nothing is fetched",
		`{"type":"object","$ref":"#"}`:                                  "refers to itself without end",
		`{"type":"object","$defs":{"a":{"not":{"$ref":"#/$defs/a"}}} }`: "refers to itself without end",
	} {
		_, err := Compile([]byte(schema), 128)
		assert.ErrorContains(t, err, want, schema)
	}
}

// Schemas come from MCP servers too, so none may take the process down.
func FuzzCompile(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"$ref":"#"},"b":{"enum":[1,"x",null]}},"required":["b"]}`, `{"a":{"b":1},"b":"x"}`)
	f.Add(`{"type":"object","$defs":{"d":{"items":{"type":"integer","multipleOf":2}}},"anyOf":[{"additionalProperties":{"$ref":"#/$defs/d"}}]}`, `{"k":[2,3]}`)
	f.Add(flatSchema, `{"s":"x","e":"on","i":5,"l":["a"]}`)
	f.Fuzz(func(t *testing.T, schema, value string) {
		s, err := Compile([]byte(schema), 16)
		if err != nil {
			return
		}
		assert.Equal(t, s.validateFully([]byte(value)) == nil, s.Validate([]byte(value)) == nil)
		assert.Equal(t, s.Schema(), compiled(t, string(s.Schema())).Schema())
	})
}

func TestATypeThatOnlySeemsToSaySomethingIsRefused(t *testing.T) {
	_, err := Derive(reflect.TypeFor[struct{ order, cents int }](), 128)
	assert.ErrorContains(t, err, "no exported field")
	_, err = Derive(reflect.TypeFor[struct {
		Cents int `jsonschema:"minimum=1,maximum=5"`
	}](), 128)
	assert.ErrorContains(t, err, "only a description")
}
