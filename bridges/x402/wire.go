package x402

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"net/http"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
)

// The clusters, as version 2 names them.
const (
	Mainnet = "solana:5eykt4UsFv8P8NJdTREpY1vzqKqZKvdp"
	Devnet  = "solana:EtWTRABZaYq6iMfeYKouRu166VU2xqa1"
)

const (
	exact          = "exact"
	requiredHeader = "Payment-Required"
	longestHeader  = 64 << 10
)

// headers are those of a payment and of its receipt, by version.
var headers = map[int]struct{ payment, receipt string }{
	1: {"X-Payment", "X-Payment-Response"},
	2: {"Payment-Signature", "Payment-Response"},
}

// networkIn returns a cluster's name in a version of the protocol.
func networkIn(version int, network string) string {
	if old, named := map[string]string{Mainnet: "solana", Devnet: "solana-devnet"}[network]; named && version == 1 {
		return old
	}
	return network
}

// Offer is one way to pay for a resource.
type Offer struct {
	Scheme  string        `json:"scheme"`
	Network string        `json:"network"`
	Amount  string        `json:"amount,omitempty"` // in base units
	Asset   chain.Address `json:"asset"`
	PayTo   chain.Address `json:"payTo"`
	Timeout int           `json:"maxTimeoutSeconds"`
	Extra   Extra         `json:"extra"`
}

// Extra is what the exact scheme adds on Solana.
type Extra struct {
	FeePayer chain.Address `json:"feePayer,omitempty"`
	Memo     string        `json:"memo,omitempty"`
}

// oldOffer is an Offer in version 1.
type oldOffer struct {
	Offer
	Amount      string `json:"maxAmountRequired"`
	Resource    string `json:"resource"`
	Description string `json:"description"`
	MimeType    string `json:"mimeType"`
}

type resource struct {
	URL         string `json:"url"`
	Description string `json:"description,omitempty"`
}

// challenge is a 402's terms. What a payment must repeat is kept as it came.
type challenge struct {
	Version  int               `json:"x402Version"`
	Error    string            `json:"error,omitempty"`
	Resource json.RawMessage   `json:"resource,omitempty"`
	Accepts  []json.RawMessage `json:"accepts"`
}

// payment is the content of a paying request's header.
type payment struct {
	Version  int             `json:"x402Version"`
	Scheme   string          `json:"scheme,omitempty"`  // in version 1
	Network  string          `json:"network,omitempty"` // likewise
	Resource json.RawMessage `json:"resource,omitempty"`
	Accepted json.RawMessage `json:"accepted,omitempty"`
	Payload  struct {
		Transaction []byte `json:"transaction"`
	} `json:"payload"`
}

// Receipt is a facilitator's word on a payment.
type Receipt struct {
	Success     bool          `json:"success"`
	Transaction string        `json:"transaction"`
	Network     string        `json:"network"`
	Payer       chain.Address `json:"payer,omitempty"`
	ErrorReason string        `json:"errorReason,omitempty"`
}

func marshal(value any) json.RawMessage {
	data, _ := json.Marshal(value) // these types always encode
	return data
}

func encodeHeader(value any) string { return base64.StdEncoding.EncodeToString(marshal(value)) }

func decodeHeader(text string, into any) error {
	if len(text) > longestHeader {
		return errors.New("the header is too long")
	}
	data, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(text, "="))
	if err != nil {
		return err
	}
	return json.Unmarshal(data, into)
}

// readChallenge prefers version 2.
func readChallenge(header http.Header, body []byte) (c challenge, err error) {
	version := 2
	if text := header.Get(requiredHeader); text != "" {
		err = decodeHeader(text, &c)
	} else {
		version, err = 1, json.Unmarshal(body, &c)
	}
	if err != nil || c.Version != version {
		return c, errors.New("the server asks for payment, but not by x402 in version 1 or 2")
	}
	return c, nil
}

// offer reads one of c's. One of a kind that we cannot read has no scheme.
func (c challenge) offer(i int) Offer {
	var old oldOffer
	if json.Unmarshal(c.Accepts[i], &old) != nil {
		return Offer{}
	}
	if c.Version == 1 {
		old.Offer.Amount = old.Amount
	}
	return old.Offer
}

// paying returns the header that pays for offer i with a transaction.
func (c challenge) paying(i int, transaction []byte) http.Header {
	p := payment{Version: c.Version, Resource: c.Resource, Accepted: c.Accepts[i]}
	if c.Version == 1 {
		p = payment{Version: 1, Scheme: exact, Network: c.offer(i).Network}
	}
	p.Payload.Transaction = transaction
	return http.Header{headers[c.Version].payment: {encodeHeader(p)}}
}
