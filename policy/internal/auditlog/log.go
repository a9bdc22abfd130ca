// Package auditlog keeps an audit log in the Store: a stream of records, and a
// document for its head that changes in the same batch.
package auditlog

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"time"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/policy/audit"
	"github.com/agenc-go/agenc/policy/internal/seal"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

// Entry is a record before it is redacted and sealed.
type Entry struct {
	Type    audit.Type    `json:"type"`
	Actor   string        `json:"actor"`
	Subject string        `json:"subject"`
	Scope   audit.Scope   `json:"scope"`
	Payload audit.Payload `json:"payload"`
}

// Log is the log of one signing key. Another key has another log, so that no
// process ever signs a head that it could not check.
type Log struct {
	Store     store.Store
	Writer    *txn.Writer
	Space     store.Space
	Key       secret.Value
	Redaction Redaction
}

// ID names the log after its key, which it does not reveal.
func (l *Log) ID() string {
	if l.Key == "" {
		return "unsigned"
	}
	return seal.Sign(l.Key, "log")[:16]
}

func (l *Log) stream() string  { return l.Space.Key("records", l.ID()) }
func (l *Log) headKey() string { return l.Space.Key("heads", l.ID()) }

// IDs lists the logs that the Store holds.
func (l *Log) IDs(ctx context.Context) (ids []string, err error) {
	heads := l.Space.Sub("heads")
	for doc, err := range store.Documents(ctx, l.Store, heads.All()) {
		if err != nil {
			return nil, err
		}
		ids = append(ids, doc.Key[len(heads):])
	}
	return ids, nil
}

func (l *Log) storedHead(ctx context.Context, from txn.Source) (audit.Head, error) {
	head, found, err := txn.Get[audit.Head](ctx, from, l.headKey())
	if !found {
		head = audit.Head{}.Sealed(l.Key)
	}
	return head, err
}

// Head returns the head, if it is as this key left it.
func (l *Log) Head(ctx context.Context, from txn.Source) (audit.Head, error) {
	head, err := l.storedHead(ctx, from)
	if err != nil {
		return head, err
	}
	if err := head.Check(l.Key); err != nil {
		return head, &audit.BrokenError{Problem: err.Error()}
	}
	if head.Archive {
		return head, &audit.BrokenError{Problem: "its head is that of an archive"}
	}
	return head, nil
}

// Append adds e to the log as part of tx.
func (l *Log) Append(ctx context.Context, tx *txn.Tx, e Entry) error {
	head, err := l.Head(ctx, tx)
	if err != nil {
		return err
	}
	e = l.Redaction.apply(e, l.Key)
	r := audit.Record{Timestamp: time.Now().UTC().Truncate(time.Millisecond), Type: e.Type, Actor: e.Actor, Subject: e.Subject, Scope: e.Scope}
	if r.Payload, err = json.Marshal(e.Payload); err != nil {
		return err
	}
	if r, err = r.Sealed(head.Last, l.Key); err != nil {
		return err
	}
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	tx.Batch.Append(l.stream(), head.Last.Seq, data)
	head.Last = audit.Link{Seq: r.Seq, Hash: r.RecordHash}
	txn.Put(tx, l.headKey(), head.Sealed(l.Key), 0)
	return nil
}

// Export writes the log as it is stored, whole or not, for [audit.Verify] to judge.
func (l *Log) Export(ctx context.Context, w io.Writer) error {
	// Read before the head, so that a record beyond the head is no new one but a sign that the head was put back.
	newest, err := l.Store.Read(ctx, l.stream(), store.Span{Backward: true, Limit: 1})
	if err != nil {
		return err
	}
	head, err := l.storedHead(ctx, l.Store)
	if err != nil {
		return err
	}
	end := head.Last.Seq
	if len(newest) > 0 {
		end = max(end, newest[0].Seq)
	}
	if err := json.NewEncoder(w).Encode(head); err != nil {
		return err
	}
	missing := end - head.Anchor.Seq
	for r, err := range store.Records(ctx, l.Store, l.stream(), store.Span{After: head.Anchor.Seq, Before: end + 1}) {
		if err == nil {
			_, err = w.Write(append(r.Data, '\n'))
		}
		if err != nil {
			return err
		}
		missing--
	}
	if missing > 0 {
		if now, err := l.storedHead(ctx, l.Store); err == nil && now.Anchor != head.Anchor {
			return fmt.Errorf("retention removed %d records during the export: export again", missing)
		}
	}
	return nil
}

// Verify checks the stored log.
func (l *Log) Verify(ctx context.Context) (audit.Report, error) {
	if _, err := l.Head(ctx, l.Store); err != nil {
		return audit.Report{}, err
	}
	r, w := io.Pipe()
	exported := make(chan struct{})
	go func() {
		defer close(exported)
		w.CloseWithError(l.Export(ctx, w))
	}()
	report, err := audit.Verify(r, l.Key)
	r.Close()
	<-exported
	return report, err
}
