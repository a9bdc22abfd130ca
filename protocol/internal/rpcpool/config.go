package rpcpool

import (
	"cmp"
	"errors"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/secret"
)

// Config is a node.Config, which says what each field means.
type Config struct {
	URLs, SubscriptionURLs []string
	Timeout                time.Duration
	Retries                int
	Backoff, MaxBackoff    time.Duration
	UnhealthyAfter         int
	Cooldown               time.Duration
	HealthyAfter           int
	MaxReplyBytes          int64
	HTTPClient             *http.Client
}

func (c Config) withDefaults() Config {
	c.Timeout = cmp.Or(c.Timeout, 15*time.Second)
	c.Retries = cmp.Or(c.Retries, 3)
	c.Backoff = cmp.Or(c.Backoff, 200*time.Millisecond)
	c.MaxBackoff = cmp.Or(c.MaxBackoff, 10*time.Second)
	c.UnhealthyAfter = cmp.Or(c.UnhealthyAfter, 3)
	c.Cooldown = cmp.Or(c.Cooldown, 30*time.Second)
	c.HealthyAfter = cmp.Or(c.HealthyAfter, 2)
	c.MaxReplyBytes = cmp.Or(c.MaxReplyBytes, 64<<20)

	// A redirect would hand the URL, and so its API key, to another host as the referrer.
	client := *cmp.Or(c.HTTPClient, http.DefaultClient)
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c.HTTPClient = &client
	return c
}

// Secrets returns the parts of the URLs that may be an API key, for a [secret.Set] to mask.
func (c Config) Secrets() (found []secret.Value) {
	const shortestKey = 8
	for _, text := range slices.Concat(c.URLs, c.SubscriptionURLs) {
		u, err := url.Parse(strings.TrimSpace(text))
		if err != nil {
			found = append(found, secret.Value(text))
			continue
		}
		password, _ := u.User.Password()
		parts := slices.Concat([]string{u.User.Username(), password, u.RawQuery}, strings.Split(u.Path, "/"), strings.Split(u.EscapedPath(), "/"))
		for _, values := range u.Query() {
			parts = append(parts, values...)
		}
		for _, part := range parts {
			if len(part) >= shortestKey {
				found = append(found, secret.Value(part))
			}
		}
	}
	return found
}

// parseURL quotes nothing in its error, as the text may hold a key.
func parseURL(text string, schemes ...string) (*url.URL, error) {
	u, err := url.Parse(strings.TrimSpace(text))
	if err != nil || !slices.Contains(schemes, u.Scheme) || u.Hostname() == "" {
		return nil, errors.New("it must be a URL that begins with " + strings.Join(schemes, ":// or ") + "://")
	}
	return u, nil
}

func subscriptionURL(rpc url.URL) *url.URL {
	rpc.Scheme = strings.Replace(rpc.Scheme, "http", "ws", 1)
	if rpc.Port() == "8899" {
		rpc.Host = net.JoinHostPort(rpc.Hostname(), "8900")
	}
	return &rpc
}
