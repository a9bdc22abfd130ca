// Package canon writes canonical JSON: keys sorted, numbers as they were, and nothing escaped for HTML.
package canon

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
)

// Tree returns a value as maps, slices and scalars.
func Tree[T any](value T) (tree any, _ error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	err = decoder.Decode(&tree)
	return tree, err
}

// Marshal ends with a newline. With no indent, that is the only one.
func Marshal[T any](value T, indent string) ([]byte, error) {
	tree, err := Tree(value)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", indent)
	err = encoder.Encode(tree)
	return out.Bytes(), err
}

// Text returns JSON in its canonical form, and anything else as it is.
func Text(text, indent string) string {
	data, err := Marshal(json.RawMessage(text), indent)
	if err != nil {
		return text
	}
	return string(bytes.TrimSpace(data))
}

// Hash is the SHA-256 of a value's canonical form, or "" if it has none.
func Hash[T any](value T) string {
	data, err := Marshal(value, "")
	if err != nil {
		return ""
	}
	return Sum(data)
}

// Sum is the SHA-256 of data.
func Sum(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
