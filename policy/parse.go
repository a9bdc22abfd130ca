package policy

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"reflect"
	"strings"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/strict"
	"github.com/agenc-go/agenc/policy/internal/yamltree"
)

// Parse reads a policy from YAML or JSON of up to 1 MiB, and checks it. A
// signing key may be given as ${NAME}, to take it from the environment.
func Parse(data []byte) (Config, error) {
	text, err := yamltree.Text(data, yamltree.MaxBytes)
	if err != nil {
		return Config{}, err
	}
	root, err := yamltree.Parse(text)
	if root == nil {
		return Config{}, cmp.Or(err, errors.New("it is empty: write {} if you mean to set nothing"))
	}
	var c Config
	err = strict.Decode(root, &c, strict.Options{Expand: func(n *strict.Node, t reflect.Type) (string, error) {
		if t != reflect.TypeFor[secret.Value]() {
			return n.Text, nil
		}
		key, err := parseSecret(n.Text)
		return string(key), err
	}})
	if err == nil {
		err = c.check()
	}
	if err != nil {
		return Config{}, err
	}
	return c, nil
}

func parseSecret(text string) (secret.Value, error) {
	name, ok := strings.CutPrefix(text, "$")
	if !ok {
		if text == "" || text == secret.Mask {
			return "", errors.New("the key is missing: give it as ${NAME}")
		}
		return secret.Value(text), nil
	}
	if name = strings.Trim(name, "{}"); os.Getenv(name) == "" {
		if !strings.HasPrefix(text, "${") { // it may be the key itself, which no error should show
			return "", errors.New("it begins with $ and names no environment variable that is set: give the key as ${NAME}")
		}
		return "", fmt.Errorf("the environment variable %s is not set", name)
	}
	return secret.Value(os.Getenv(name)), nil
}

// File is the policy in a YAML or JSON file, which is read when the option is
// used. It must be the first option. A problem with the file stops the start.
func File(path string) Option {
	return optionFunc(func(to *Config) {
		c, err := parseFile(path)
		if err != nil {
			for line := range strings.Lines(err.Error()) {
				c.problems = append(c.problems, fmt.Errorf("%s: %s", path, strings.TrimSpace(line)))
			}
		}
		c.apply(to)
	})
}

func parseFile(path string) (Config, error) {
	file, err := os.Open(path)
	if err != nil {
		return Config{}, errors.Unwrap(err) // without the path, which File adds
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, yamltree.MaxBytes+1))
	if err != nil {
		return Config{}, err
	}
	return Parse(data)
}
