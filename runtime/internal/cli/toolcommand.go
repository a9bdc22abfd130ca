package cli

import (
	"encoding"
	"encoding/json"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/core/strict"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/team"
)

// parameter is a field of a tool's input, as a command line gives it.
type parameter struct {
	reflect.StructField
	key, flag  string
	positional bool
	values     []string
}

var (
	capital      = regexp.MustCompile(`[A-Z]`)
	templateType = reflect.TypeFor[team.Template]()
)

func (p *parameter) isText() bool {
	return reflect.PointerTo(p.Type).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (p *parameter) takesPairs() bool {
	return !p.isText() && p.Type != templateType && (p.Type.Kind() == reflect.Map || p.Type.Kind() == reflect.Struct)
}

func (p *parameter) repeats() bool { return p.takesPairs() || p.Type.Kind() == reflect.Slice }

// node reads the values as a config file's would be.
func (p *parameter) node() *strict.Node {
	scalar := func(text string) *strict.Node { return &strict.Node{Kind: strict.Scalar, Text: text} }
	if !p.repeats() {
		return scalar(p.values[len(p.values)-1])
	}
	n := &strict.Node{Kind: strict.List}
	for _, value := range p.values {
		if key, rest, _ := strings.Cut(value, "="); p.takesPairs() {
			n.Kind, n.Pairs = strict.Mapping, append(n.Pairs, strict.Pair{Key: key, Value: scalar(rest)})
		} else {
			n.Items = append(n.Items, scalar(value))
		}
	}
	return n
}

// toolCommand makes a command of a tool's input: what is required is an argument, and the rest are flags.
func toolCommand(verb string, spec tool.Spec, run func(*cobra.Command, json.RawMessage) error) *cobra.Command {
	short, _, _ := strings.Cut(strings.TrimSuffix(spec.Description, "."), ". ")
	cmd := &cobra.Command{Use: verb, Short: short, Long: spec.Description + "\n"}
	fields := strict.Fields(spec.Input)
	var parameters, positional []*parameter
	for _, key := range slices.SortedFunc(maps.Keys(fields), func(a, b string) int { return slices.Compare(fields[a], fields[b]) }) {
		p := &parameter{StructField: spec.Input.FieldByIndex(fields[key]), key: key, flag: strings.ToLower(capital.ReplaceAllString(key, "-$0"))}
		parameters = append(parameters, p)
		if p.bind(cmd); p.positional {
			positional = append(positional, p)
		}
	}
	cmd.Args = cobra.ExactArgs(len(positional))
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		for i, p := range positional {
			p.values = args[i : i+1]
		}
		arguments, err := argumentsOf(spec.Input, parameters)
		if err != nil {
			return usageError{err}
		}
		return run(cmd, arguments)
	}
	return cmd
}

func (p *parameter) bind(cmd *cobra.Command) {
	help, required := p.Tag.Get("jsonschema"), !strings.Contains(p.Tag.Get("json"), ",omit")
	add := func(value string) error {
		p.values = append(p.values, value)
		return nil
	}
	switch {
	case p.Type == templateType:
		help = "a file in YAML or JSON"
	case p.takesPairs():
		help = strings.TrimSpace(help + " (KEY=VALUE; may be repeated)")
	case p.repeats():
		help = strings.TrimSpace(help + " (may be repeated)")
	}
	switch p.positional = required && !p.repeats(); {
	case p.positional:
		if cmd.Use += " " + strings.ToUpper(p.flag); help != "" {
			cmd.Long += "\n  " + strings.ToUpper(p.flag) + ": " + help
		}
	case p.Type.Kind() == reflect.Bool:
		cmd.Flags().BoolFunc(p.flag, help, add)
	default:
		if cmd.Flags().Func(p.flag, help, add); required {
			_ = cmd.MarkFlagRequired(p.flag) // the flag exists
		}
	}
}

func argumentsOf(input reflect.Type, parameters []*parameter) (json.RawMessage, error) {
	in, root := reflect.New(input), &strict.Node{Kind: strict.Mapping}
	for _, p := range parameters {
		switch {
		case len(p.values) == 0:
		case p.Type == templateType:
			doc, err := config.File[team.Template]{Path: p.values[0]}.Load()
			if err != nil {
				return nil, err
			}
			in.Elem().FieldByName(p.Name).Set(reflect.ValueOf(doc.Value))
		default:
			root.Pairs = append(root.Pairs, strict.Pair{Key: p.key, Value: p.node()})
		}
	}
	if err := strict.Decode(root, in.Interface(), strict.Options{}); err != nil {
		return nil, err
	}
	return json.Marshal(in.Interface())
}
