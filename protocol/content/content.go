// Package content keeps the texts whose hashes are on the chain: job specs, results and skills.
//
// [Dir] keeps them in a folder, [HTTP] on a server such as [Handler], and [Memory] for a test.
// The protocol's Config makes the first two from a path or a URL.
//
// Text is only ever fetched from a store that the operator has named, by its
// hash. The URIs that strangers put on the chain are never followed.
package content

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/agenc-go/agenc/core/chain"
)

// Largest is the size in bytes of the largest text that a store takes or gives.
const Largest = 4 << 20

// uri names a text without saying where it is, as the marketplace's other clients do.
func uri(hash chain.Hash) string { return "agenc://job-spec/sha256/" + hash.String() }

func fits(data []byte) error {
	if len(data) > Largest {
		return fmt.Errorf("%w content: it has %d bytes, and at most %d are kept", chain.ErrInvalid, len(data), Largest)
	}
	return nil
}

func read(r io.Reader, hash chain.Hash) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, Largest))
	if err != nil {
		return nil, fmt.Errorf("reading the content %s: %w", hash, err)
	}
	if chain.HashOf(data) != hash {
		return nil, fmt.Errorf("%w, %s", chain.ErrAltered, hash)
	}
	return data, nil
}

// absent is a [chain.ErrNotFound] in words that fit a store.
type absent chain.Hash

func (a absent) Error() string {
	return fmt.Sprintf("the content %s is not in the content store", chain.Hash(a))
}

func (absent) Unwrap() error { return chain.ErrNotFound }

// Memory returns a store that lasts as long as the process.
func Memory() chain.Content { return &memory{} }

type memory struct{ texts sync.Map }

func (m *memory) Put(_ context.Context, data []byte) (string, error) {
	if err := fits(data); err != nil {
		return "", err
	}
	hash := chain.HashOf(data)
	m.texts.Store(hash, bytes.Clone(data))
	return uri(hash), nil
}

func (m *memory) Get(_ context.Context, hash chain.Hash) ([]byte, error) {
	data, found := m.texts.Load(hash)
	if !found {
		return nil, absent(hash)
	}
	return bytes.Clone(data.([]byte)), nil
}

// Mirrored returns a store that writes to own, and reads from the first of all that has a text intact.
func Mirrored(own chain.Content, mirrors ...chain.Content) chain.Content {
	return mirrored{own, mirrors}
}

type mirrored struct {
	chain.Content
	mirrors []chain.Content
}

func (m mirrored) Get(ctx context.Context, hash chain.Hash) ([]byte, error) {
	data, err := m.Content.Get(ctx, hash)
	for _, mirror := range m.mirrors {
		if err == nil {
			break
		}
		var next error
		// "Not found" is the answer only if every store gives it.
		if data, next = mirror.Get(ctx, hash); next == nil || errors.Is(err, chain.ErrNotFound) {
			err = next
		}
	}
	return data, err
}
