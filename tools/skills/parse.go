package skills

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// maxFile is the default of [Config.FileBytes].
const maxFile = 1 << 20

var (
	frontmatter = regexp.MustCompile(`(?s)\A(\s*)---[ \t]*(\n.*?)\n---[ \t]*(?:\n|\z)(.*)`)
	// A name becomes a folder's when the skill is installed.
	validName = regexp.MustCompile(`^[\pL\pN][\pL\pN\pM ._-]*$`)
)

// header is the frontmatter. Keys that it lacks are other programs'.
type header struct {
	Name, Description, Version string
	Manual                     bool `yaml:"disable-model-invocation"`
	Metadata                   struct {
		Version         string
		Agenc, Openclaw *extension
	}
}

// extension has both spellings: ours, and that of OpenClaw's skills.
type extension struct {
	Emoji      string
	Tags, OS   list
	PrimaryEnv string `yaml:"primaryEnv"`
	Requires   struct {
		Binaries, Bins, Env, OS, Channels, Tools list
		AnyBins                                  list `yaml:"anyBins"`
	}
	Install       []struct{ Type, Kind, Package, Formula, Module, URL, Path string }
	Capabilities  string `yaml:"requiredCapabilities"`
	OnChainAuthor string `yaml:"onChainAuthor"`
	ContentHash   string `yaml:"contentHash"`
}

// list is a sequence, or a line of values between commas.
type list []string

func (l *list) UnmarshalYAML(node *yaml.Node) error {
	if node.Kind != yaml.ScalarNode {
		return node.Decode((*[]string)(l))
	}
	for item := range strings.SplitSeq(node.Value, ",") {
		if item = strings.TrimSpace(item); item != "" {
			*l = append(*l, item)
		}
	}
	return nil
}

// readText returns a file's text with Unix line endings.
func readText(r io.Reader, limit int) (string, error) {
	limit = cmp.Or(limit, maxFile)
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), int64(limit)+1))
	switch {
	case err != nil:
		return "", err
	case len(data) > limit:
		return "", fmt.Errorf("it is larger than %d bytes", limit)
	case !utf8.Valid(data) || slices.Contains(data, 0):
		return "", errors.New("it is not UTF-8 text: save it as that")
	}
	return strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), nil
}

// Parse reads a skill of up to 1 MiB.
func Parse(r io.Reader) (*Skill, error) { return parse(r, maxFile) }

func parse(r io.Reader, limit int) (*Skill, error) {
	text, err := readText(r, limit)
	if err != nil {
		return nil, err
	}
	parts := frontmatter.FindStringSubmatch(text)
	if parts == nil {
		return nil, errors.New("it must begin with a name and a description between two lines of ---")
	}
	var h header
	// With the leading lines, so that errors count the file's. Text from a web page is indented with no-break spaces.
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(parts[1]+parts[2], "\u00a0", " ")), &h); err != nil {
		if strings.Contains(err.Error(), "mapping values are not allowed") {
			err = fmt.Errorf(`%w: put a value that has ": " in quotes`, err)
		}
		return nil, fmt.Errorf("its frontmatter: %w", err)
	}
	return h.skill(strings.Trim(parts[3], "\n"))
}

func (h header) skill(body string) (*Skill, error) {
	x := cmp.Or(h.Metadata.Agenc, h.Metadata.Openclaw, &extension{})
	s := &Skill{
		Name: strings.TrimSpace(h.Name), Description: strings.Join(strings.Fields(h.Description), " "), Version: cmp.Or(h.Version, h.Metadata.Version),
		Emoji: x.Emoji, Tags: x.Tags, Manual: h.Manual, PrimaryEnv: x.PrimaryEnv, OnChainAuthor: x.OnChainAuthor, ContentHash: x.ContentHash, Body: body,
		Requires: Requirements{
			Binaries: slices.Concat(x.Requires.Binaries, x.Requires.Bins), AnyBinary: x.Requires.AnyBins,
			Env: x.Requires.Env, OS: slices.Concat(x.Requires.OS, x.OS), Channels: x.Requires.Channels, Tools: x.Requires.Tools,
		},
	}
	problems := []error{checkName(s.Name)}
	if s.Description == "" {
		problems = append(problems, errors.New("it has no description, by which the model would know when to use it"))
	}
	var err error
	if s.Requires.Capabilities, err = strconv.ParseUint(cmp.Or(x.Capabilities, "0"), 10, 64); err != nil {
		problems = append(problems, fmt.Errorf("requiredCapabilities is %q, and must be a decimal bitmask", x.Capabilities))
	}
	for _, step := range x.Install {
		s.Install = append(s.Install, InstallStep{cmp.Or(step.Type, step.Kind), cmp.Or(step.Package, step.Formula, step.Module), step.URL, step.Path})
	}
	if err := errors.Join(problems...); err != nil {
		return nil, err
	}
	return s, nil
}

func checkName(name string) error {
	if !validName.MatchString(name) || utf8.RuneCountInString(name) > 64 {
		return fmt.Errorf("its name is %q: use up to 64 letters, digits and hyphens", name)
	}
	return nil
}
