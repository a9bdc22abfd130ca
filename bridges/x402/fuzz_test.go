package x402

import (
	"bytes"
	"crypto/ed25519"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"net/url"
	"testing"
)

// Whatever a seller asks, the payment for each of its offers is one that a paywall reads back.
func FuzzAChallengeIsAnsweredInItsVersion(f *testing.F) {
	f.Add(`{"x402Version":2,"resource":{"url":"https://a.test"},"accepts":[{"scheme":"exact","network":"solana:1","amount":"5","extra":{"memo":"m"}},7]}`, true)
	f.Add(`{"x402Version":1,"accepts":[{"scheme":"exact","network":"solana","maxAmountRequired":"5"},null]}`, false)
	transaction := bytes.Repeat([]byte{1}, 100)
	f.Fuzz(func(t *testing.T, terms string, inHeader bool) {
		header := http.Header{}
		if inHeader {
			header.Set(requiredHeader, base64.StdEncoding.EncodeToString([]byte(terms)))
		}
		c, err := readChallenge(header, []byte(terms))
		if err != nil || len(terms) > longestHeader/10 {
			return
		}
		for i := range c.offers() {
			got, fault := visit{r: &http.Request{Header: c.paying(i, transaction), URL: &url.URL{}}}.order()
			if fault != "" || got.Version != c.Version || !bytes.Equal(got.Payment.Payload.Transaction, transaction) {
				t.Fatalf("offer %d: got %+v and %q", i, got, fault)
			}
			if c.Version == 2 && (challenge{Version: 2, Accepts: []json.RawMessage{got.Payment.Accepted}}).offer(0) != c.offer(i) {
				t.Fatalf("%s is accepted as %s", c.Accepts[i], got.Payment.Accepted)
			}
		}
	})
}

// A buyer gets no second sale from a payment by changing its signatures.
func FuzzASaleIsNamedByWhatIsSigned(f *testing.F) {
	var p payment
	p.Version, p.Payload.Transaction = 2, bytes.Repeat([]byte{2}, 200)
	f.Add([]byte(marshal(p)), true)
	f.Add([]byte(encodeHeader(p)), false)
	f.Fuzz(func(t *testing.T, data []byte, encode bool) {
		text := string(data)
		if encode {
			text = base64.StdEncoding.EncodeToString(data)
		}
		o, fault := visit{r: &http.Request{Header: http.Header{headers[2].payment: {text}}}}.order()
		if fault != "" {
			return
		}
		wire := o.Payment.Payload.Transaction
		id := saleID(wire)
		if clear(wire[1 : 1+int(wire[0])*ed25519.SignatureSize]); id == "" || saleID(wire) != id {
			t.Fatal("the signatures are part of its name")
		}
		if wire[len(wire)-1]++; saleID(wire) == id {
			t.Fatal("another message has the same name")
		}
	})
}
