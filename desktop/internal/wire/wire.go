// Package wire is what the manager and the guest server say to each other.
package wire

// Port is the guest server's, on the container's loopback.
const Port = "9990"

// What the manager tells a new container.
const (
	TokenVariable   = "AGENC_GUEST_TOKEN"
	ScreenVariable  = "AGENC_GUEST_SCREEN"  // such as 1280x1024
	ServersVariable = "AGENC_GUEST_SERVERS" // JSON: each MCP server's command line, by name
)

// What it tells of a call. The key is not in Idempotency-Key, for which net/http would repeat requests by itself.
const (
	KeyHeader     = "X-Call-Key"
	SessionHeader = "X-Session"
)

// Connected is what the guest's dial command writes before it relays.
const Connected = '+'

// ExitEvent names the events of an [Exit].
const ExitEvent = "managed_process.exited"

// Reply is the result of a call.
type Reply struct {
	Text    string   `json:"text"`
	Images  [][]byte `json:"images,omitempty"`
	IsError bool     `json:"isError,omitempty"`
}

// Exit is the end of a managed process.
type Exit struct {
	Seq     int64  `json:"seq"` // counts a guest's exits from 1
	ID      string `json:"id"`
	Label   string `json:"label,omitempty"`
	Session string `json:"session,omitempty"` // as the header had it
	State   string `json:"state"`
	Reason  string `json:"reason"`
}
