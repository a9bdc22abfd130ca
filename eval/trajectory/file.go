package trajectory

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/internal/text"
)

const (
	format = "agenc-trace"
	// MaxBytes bounds a file. Export a longer session in pages.
	MaxBytes = 256 << 20
)

// ErrDamaged is wrapped for a file that is not as it was written.
var ErrDamaged = errors.New("the trace is damaged")

// A file is a head and then each event, one to a line. Each has a digest, so that a change is found where it is.
type (
	head struct {
		Format  string `json:"format"`
		Version int    `json:"version"`
		Events  int    `json:"events"`
		First   int64  `json:"first,omitempty"`
		Header
		Digest string `json:"digest,omitempty"`
	}
	line struct {
		Event
		Digest string `json:"digest,omitempty"`
	}
)

func digest[T any](value T) string { return fmt.Sprintf("%.16s", canon.Hash(value)) }

// WriteTo writes t as JSON Lines.
func (t *Trace) WriteTo(w io.Writer) (written int64, _ error) {
	write := func(data []byte, err error) error {
		n := 0
		if err == nil {
			n, err = w.Write(data)
		}
		written += int64(n)
		return err
	}
	h := head{Format: format, Version: Version, Events: len(t.Events), Header: t.Header}
	if len(t.Events) > 0 {
		h.First = t.Events[0].Seq
	}
	h.Digest = digest(h)
	err := write(canon.Marshal(h, ""))
	for i := 0; err == nil && i < len(t.Events); i++ {
		err = write(canon.Marshal(line{t.Events[i], digest(t.Events[i])}, ""))
	}
	return written, err
}

// Save writes t to a file, and makes its folder. A failure leaves an earlier file whole.
func (t *Trace) Save(path string) error {
	var file bytes.Buffer
	if _, err := t.WriteTo(&file); err != nil {
		return err
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o750), os.WriteFile(path+".new", file.Bytes(), 0o600)); err != nil {
		return err
	}
	return os.Rename(path+".new", path)
}

// Load is [Read] for a file.
func Load(path string) (*Trace, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	t, err := Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return t, nil
}

// Read refuses a trace of a later version, and one in which anything has been changed, moved or cut.
func Read(r io.Reader) (*Trace, error) {
	limited := &io.LimitedReader{R: text.Decode(r), N: MaxBytes}
	decoder := json.NewDecoder(limited)
	var h head
	err := decoder.Decode(&h)
	written := h.Digest
	switch h.Digest = ""; {
	case h.Format != format:
		return nil, errors.Join(errors.New("this is not a trace: export or record one"), err)
	case h.Version != Version:
		return nil, fmt.Errorf("the trace has version %d, and this program reads version %d: use a later AgenC", h.Version, Version)
	case err != nil || digest(h) != written:
		return nil, fmt.Errorf("%w: its first line has been changed", ErrDamaged)
	}
	decoder.DisallowUnknownFields()
	t := &Trace{Header: h.Header}
	for seq := h.First; len(t.Events) < h.Events; seq++ {
		var l line
		switch err := decoder.Decode(&l); {
		case limited.N <= 0:
			return nil, fmt.Errorf("the trace is over %d MiB: export it in pages", MaxBytes>>20)
		case err != nil:
			return nil, fmt.Errorf("%w: event %d of %d cannot be read: %w", ErrDamaged, seq, h.Events, err)
		case digest(l.Event) != l.Digest:
			return nil, fmt.Errorf("%w: event %d (%s) has been changed", ErrDamaged, seq, l.describe())
		case l.Seq != seq:
			return nil, fmt.Errorf("%w: event %d stands where event %d should", ErrDamaged, l.Seq, seq)
		}
		t.Events = append(t.Events, l.Event)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%w: something follows its %d events", ErrDamaged, h.Events)
	}
	return t, nil
}

func (e Event) describe() string {
	if e.Payload.Tool != "" {
		return fmt.Sprintf("%.40s of %.64s", e.Type, e.Payload.Tool)
	}
	return fmt.Sprintf("%.40s", e.Type)
}
