// Package embed turns text into vectors, with Ollama or any server that speaks
// OpenAI's /embeddings. The constructors never fail, dial or read the
// environment: a bad setting is reported when the agent is built.
//
//	mem := recall.New(recall.Config{Embedder: embed.Ollama("nomic-embed-text")})
package embed

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/secret"
)

// batchSize is within what the common servers take in one request.
const batchSize = 32

// Client is an embedding model on a server. It is safe for concurrent use.
type Client struct {
	service service
	model   string
	address string
	key     secret.Value
	http    *http.Client
}

// service is what differs between the two protocols.
type service interface {
	name() string
	// base reads an address as the service's users write it.
	base(address string) (*url.URL, error)
	// embed also returns the HTTP status of a refusal.
	embed(ctx context.Context, c *Client, base *url.URL, texts []string) (vectors [][]float32, status int, err error)
}

// Option changes how a model is reached. Given a zero value, each keeps the default.
type Option func(*Client)

// BaseURL sets the server's address. For [Ollama] the scheme and port may be left out.
func BaseURL(address string) Option {
	return func(c *Client) { c.address = cmp.Or(strings.TrimSpace(address), c.address) }
}

// HTTPClient sends requests through client.
func HTTPClient(client *http.Client) Option {
	return func(c *Client) { c.http = cmp.Or(client, c.http) }
}

func newClient(s service, address, key, name string, opts []Option) *Client {
	trim := strings.TrimSpace
	c := &Client{s, trim(name), trim(address), secret.Value(trim(key)), http.DefaultClient}
	for _, opt := range opts {
		opt(c)
	}
	return c
}

// Name returns the model's name, which tags its vectors.
func (c *Client) Name() string { return c.model }

// Secrets implements [secret.Holder].
func (c *Client) Secrets() []secret.Value { return []secret.Value{c.key} }

// Validate reports what is wrong with the settings.
func (c *Client) Validate() error {
	_, err := c.service.base(c.address)
	if c.model == "" {
		err = errors.Join(err, errors.New("the embedding model has no name: give one, such as nomic-embed-text"))
	}
	return err
}

// Embed returns a vector for each text. A failure of the service is a [*model.Error].
func (c *Client) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	base, err := c.service.base(c.address)
	if err != nil {
		return nil, err
	}
	all := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, batchSize) {
		vectors, status, err := c.service.embed(ctx, c, base, batch)
		if err == nil && (len(vectors) != len(batch) || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 })) {
			err = fmt.Errorf("the reply lacks a vector for each of %d texts: check that %q is an embedding model", len(batch), c.model)
		}
		if err != nil {
			return nil, cmp.Or(ctx.Err(), c.failure(status, err))
		}
		all = append(all, vectors...)
	}
	return all, nil
}

func (c *Client) failure(status int, cause error) error {
	var secrets secret.Set
	secrets.Add(c.key)
	e := &model.Error{Class: model.Unavailable, Provider: c.service.name(), Status: status, Message: secrets.Redact(cause.Error()), Err: cause}
	switch status {
	case http.StatusBadRequest, http.StatusRequestEntityTooLarge, http.StatusUnprocessableEntity:
		e.Class = model.Invalid
	case http.StatusUnauthorized, http.StatusForbidden:
		e.Class = model.Unauthenticated
	case http.StatusNotFound:
		e.Class = model.UnknownModel
	case http.StatusTooManyRequests:
		e.Class = model.RateLimited
	}
	return e
}

// parseURL does not quote the address, which may be a key that was passed in the wrong place.
func parseURL(address string, endpoints ...string) (*url.URL, error) {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "http" && u.Scheme != "https" || u.Hostname() == "" {
		return nil, errors.New("the embedder's base URL is not an HTTP address: write it like http://localhost:8080/v1")
	}
	u.Path = strings.TrimRight(u.Path, "/")
	for _, endpoint := range endpoints {
		u.Path = strings.TrimSuffix(u.Path, endpoint)
	}
	return u, nil
}
