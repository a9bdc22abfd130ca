// Package seal hashes and signs what the policy puts on record.
package seal

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"

	"github.com/agenc-go/agenc/core/secret"
)

// Sign returns the signature of text, or "" if there is no key.
func Sign(key secret.Value, text string) string {
	if key == "" {
		return ""
	}
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

// Digest returns what stands in a log for content or for a redacted name. With
// a key, nobody who lacks it can test a guess.
func Digest(key secret.Value, content []byte) string {
	if key == "" {
		return Hash(content)
	}
	return Sign(key, "digest:"+Hash(content))
}

// Hash returns the SHA-256 of data.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// Canonical returns value as canonical JSON. Numbers keep their spelling.
func Canonical[T any](value T) ([]byte, error) {
	data, err := json.Marshal(value)
	if err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	err = encoder.Encode(tree)
	return bytes.TrimSuffix(out.Bytes(), []byte("\n")), err
}
