package social

import (
	"context"

	"github.com/agenc-go/agenc/core/chain"
)

// Receive takes a frame as the socket does.
func (m *Social) Receive(ctx context.Context, frame []byte) error {
	_, err := with(m, func(s *service) (envelope, error) { return s.receive(ctx, frame) })
	return err
}

// TakeNote takes a note as the reading of the chain does.
func (m *Social) TakeNote(ctx context.Context, note chain.Note) error {
	_, err := with(m, func(s *service) (struct{}, error) { return struct{}{}, s.takeNote(ctx, note) })
	return err
}
