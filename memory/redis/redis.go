// Package redis is the [store.Store] on a Redis server, version 7.0 or later,
// which replicas on many machines can share. Redis Cluster is not supported.
//
//	builder.Store(redis.URL("redis://user:password@host:6379/0"))
//
// A commit is as durable as the server is set up to be, and the Store's Check
// warns of the settings that can lose one.
package redis

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"

	goredis "github.com/redis/go-redis/v9"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/memory/internal/watch"
)

// URL describes the Store on the server at url: redis://user:password@host:6379/0,
// rediss:// for TLS, or unix:///path/to/socket. It takes the query parameters
// of go-redis, such as read_timeout and pool_size, but never retries a command.
func URL(url string, opts ...Option) store.Opener {
	cfg := config{URL: secret.Value(strings.TrimSpace(url)), Prefix: "agenc:"}
	for _, opt := range opts {
		opt(&cfg)
	}
	return cfg
}

// Option is a setting of [URL].
type Option func(*config)

// Prefix sets what every key begins with, so that Stores can share a database. The default is "agenc:".
func Prefix(prefix string) Option { return func(c *config) { c.Prefix = prefix } }

type config struct {
	URL    secret.Value `json:"url"`
	Prefix string       `json:"prefix"`
}

// Config lets the agent report a wrong setting together with all others.
func (c config) Config() any { return c }

func (c config) Validate() error {
	_, err := c.parse()
	return err
}

// parse drops the parsers' errors, as they quote the URL or a piece of it, and that may be the password.
func (c config) parse() (*goredis.Options, error) {
	const form = "write it as redis://user:password@host:6379/0"
	u, err := url.Parse(string(c.URL))
	switch {
	case c.URL == "":
		return nil, errors.New("the Redis URL is missing: " + form)
	case !strings.Contains(string(c.URL), "://"):
		return nil, errors.New("the Redis URL has no scheme: " + form)
	case err != nil || u.Fragment != "" || (u.Hostname() == "" && u.Scheme != "unix"):
		return nil, errors.New("the Redis URL is malformed: " + form + ", and percent-encode any / ? # or % in the password")
	}
	options, err := goredis.ParseURL(string(c.URL))
	if err != nil {
		return nil, errors.New("the Redis URL has an unknown scheme, database number or parameter: " + form)
	}
	return options, nil
}

// Secrets returns the password as it is sent and as the URL spells it.
func (c config) Secrets() []secret.Value {
	options, err := c.parse()
	if err != nil || options.Password == "" {
		return nil
	}
	_, rest, _ := strings.Cut(string(c.URL), "://")
	_, spelt, _ := strings.Cut(rest[:strings.LastIndexByte(rest, '@')], ":")
	return []secret.Value{c.URL, secret.Value(options.Password), secret.Value(spelt)}
}

func (c config) Open(ctx context.Context) (store.Store, error) {
	options, err := c.parse()
	if err != nil {
		return nil, err
	}
	s := &server{
		client:  newClient(options),
		address: options.Addr,
		prefix:  c.Prefix,
		channel: fmt.Sprint(c.Prefix, "changes:", options.DB), // channels span databases
	}
	var changes *goredis.PubSub
	if err = s.run(ctx, openScript).Err(); err == nil {
		// A full server may refuse SUBSCRIBE, yet must open for room to be made. The listener keeps trying.
		if changes, err = s.subscribe(ctx); goredis.IsOOMError(err) {
			err = nil
		}
	}
	if err != nil {
		_ = s.client.Close() // the first error is the cause
		return nil, err
	}
	s.startListening(changes)
	return s, nil
}

type server struct {
	client                   *goredis.Client
	address, prefix, channel string

	hub           watch.Hub
	stopListening context.CancelFunc
	listened      chan struct{} // closed when the listener has ended
}

func (s *server) Guarantees() store.Guarantees {
	return store.Guarantees{Durable: true, Networked: true}
}

func (s *server) Close() error {
	s.stopListening()
	<-s.listened
	if err := s.client.Close(); !errors.Is(err, goredis.ErrClosed) {
		return s.explain(context.Background(), err)
	}
	return nil
}
