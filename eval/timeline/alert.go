package timeline

import (
	"time"

	"github.com/agenc-go/agenc/core/secret"
)

// AlertConfig says where alerts go besides the log.
type AlertConfig struct {
	// Webhooks are each posted an [Alert] as JSON.
	Webhooks []secret.Value `json:"webhooks" validate:"dive,http_url"`
	// Window is how long repeats are counted instead of sent: a minute.
	Window time.Duration `json:"window" validate:"gte=0"`
}

// Alert is an anomaly as it is sent.
type Alert struct {
	// ID is the same for the same code, task, dispute, event and signature.
	ID string `json:"id"`
	Anomaly
	Severity Severity  `json:"severity"`
	Kind     Kind      `json:"kind"`
	Time     time.Time `json:"time"`
	// Repeats were held back since it was last sent.
	Repeats int `json:"repeats,omitempty"`
}
