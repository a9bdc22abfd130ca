package node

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

// Config says which nodes to use, and how patiently. A zero field takes the default beside it.
type Config struct {
	// URLs are the JSON-RPC addresses of one cluster, best first. There is no default.
	URLs []string `json:"urls,omitzero"`
	// SubscriptionURLs, if set, has an entry for each of the URLs. An empty one
	// means that same address with ws or wss, and port 8900 in place of 8899.
	SubscriptionURLs []string `json:"subscriptionUrls,omitzero"`

	Timeout    time.Duration `json:"timeout,omitzero" validate:"gte=0"`    // of one request; 15 s
	Retries    int           `json:"retries,omitzero" validate:"gte=-1"`   // before the next node; 3, and -1 for none
	Backoff    time.Duration `json:"backoff,omitzero" validate:"gte=0"`    // before the first retry, then doubling; 200 ms
	MaxBackoff time.Duration `json:"maxBackoff,omitzero" validate:"gte=0"` // 10 s

	UnhealthyAfter int           `json:"unhealthyAfter,omitzero" validate:"gte=0"` // reads in a row that it failed; 3
	Cooldown       time.Duration `json:"cooldown,omitzero" validate:"gte=0"`       // until an unhealthy node is tried again; 30 s
	HealthyAfter   int           `json:"healthyAfter,omitzero" validate:"gte=0"`   // successes in a row; 2

	MaxReplyBytes int64 `json:"maxReplyBytes,omitzero" validate:"gte=0"` // 64 MiB

	HTTPClient *http.Client `json:"-" validate:"-"`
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
