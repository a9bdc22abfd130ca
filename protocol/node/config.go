package node

import (
	"net/http"
	"time"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/protocol/internal/rpcpool"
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

// Secrets returns the parts of the URLs that may be an API key, for a [secret.Set] to mask.
func (c Config) Secrets() []secret.Value { return rpcpool.Config(c).Secrets() }
