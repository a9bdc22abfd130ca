package audit

import (
	"bytes"
	"crypto/hmac"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/policy/internal/seal"
)

// Report describes a log that has passed its check.
type Report struct {
	// Head is worth keeping elsewhere: only a later comparison shows a whole log put back to an earlier state.
	Head    Head  `json:"head"`
	Records int64 `json:"records"`
	// Authentic is false if no key was given. Anybody could then have rewritten the log, hashes and all.
	Authentic bool `json:"authentic"`
}

// BrokenError is a log that fails its check.
type BrokenError struct {
	Seq     int64 // the first record that is bad or missing; 0 means the head
	Problem string
}

func (e *BrokenError) Error() string {
	if e.Seq == 0 {
		return "the audit log is broken: " + e.Problem
	}
	return fmt.Sprintf("the audit log is broken at record %d: %s", e.Seq, e.Problem)
}

// Verify checks an export or an archive, and needs nothing but key. A log that
// fails gives a [*BrokenError]; any other error is one of reading.
func Verify(export io.Reader, key secret.Value) (Report, error) {
	decoder := json.NewDecoder(transform.NewReader(export, unicode.BOMOverride(transform.Nop)))
	head, err := next[Head](decoder, 0)
	switch {
	case errors.Is(err, io.EOF):
		return Report{}, &BrokenError{0, "it is empty, and an export begins with its head"}
	case err != nil:
		return Report{}, err
	}
	if err := head.Check(key); err != nil {
		return Report{}, &BrokenError{0, err.Error()}
	}
	for at := head.Anchor; ; {
		r, err := next[Record](decoder, at.Seq+1)
		switch ended := errors.Is(err, io.EOF); {
		case ended && at == head.Last:
			return Report{Head: head, Records: at.Seq - head.Anchor.Seq, Authentic: key != ""}, nil
		case ended && at.Seq < head.Last.Seq:
			return Report{}, &BrokenError{at.Seq + 1, fmt.Sprintf("it is cut off here, and its head says that it ends at %d", head.Last.Seq)}
		case ended:
			return Report{}, &BrokenError{at.Seq, "it is not the last record that the head names"}
		case err != nil:
			return Report{}, err
		case at.Seq >= head.Last.Seq:
			return Report{}, &BrokenError{at.Seq + 1, fmt.Sprintf("the head says that the log ends at %d", head.Last.Seq)}
		}
		if err := r.Check(at, key); err != nil {
			return Report{}, err
		}
		at = Link{r.Seq, r.RecordHash}
	}
}

// Check returns a [*BrokenError] unless r is whole and follows prev.
func (r Record) Check(prev Link, key secret.Value) error {
	broken := &BrokenError{Seq: prev.Seq + 1}
	switch want, err := r.Sealed(prev, key); {
	case err != nil:
		broken.Problem = err.Error()
	case r.Format != Format:
		broken.Problem = fmt.Sprintf("it has format %d, and this release reads %d", r.Format, Format)
	case r.Seq != want.Seq:
		broken.Problem = fmt.Sprintf("it is missing, and record %d stands in its place", r.Seq)
	case r.PrevRecordHash != prev.Hash:
		broken.Problem = "it does not follow from the record before it"
	case r.PayloadHash != want.PayloadHash:
		broken.Problem = "its payload was changed"
	case r.RecordHash != want.RecordHash:
		broken.Problem = "it was changed"
	case key != "" && !hmac.Equal([]byte(r.Signature), []byte(want.Signature)):
		broken.Problem = "it was not signed with this key"
	default:
		return nil
	}
	return broken
}

// next reads one value, which must say nothing that its hash would not cover.
func next[T any](decoder *json.Decoder, seq int64) (value T, err error) {
	what := "a record"
	if seq == 0 {
		what = "the head with which an export begins"
	}
	var raw json.RawMessage
	err = decoder.Decode(&raw)
	if _, bad := errors.AsType[*json.SyntaxError](err); bad || errors.Is(err, io.ErrUnexpectedEOF) {
		return value, &BrokenError{seq, "this is not JSON, and should be " + what}
	} else if err != nil {
		return value, err
	}
	if json.Unmarshal(raw, &value) == nil {
		given, _ := seal.Canonical(raw)   // it is valid JSON
		known, _ := seal.Canonical(value) // and so this came from
		if bytes.Equal(given, known) {
			return value, nil
		}
	}
	return value, &BrokenError{seq, "its fields are not those of " + what}
}
