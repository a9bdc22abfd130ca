package desktop

import (
	"context"
	"errors"
	"io"
	"net"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

// standalone is the engine of [Config.Guest], in which every container is that one server.
type standalone struct{ m *manager }

func (standalone) Start(context.Context, container.Spec) error { return nil }
func (standalone) Remove(context.Context, string) error        { return nil }
func (standalone) Restart(context.Context, string) error       { return nil }

func (standalone) Run(context.Context, container.Spec, container.Command) (int, error) {
	return 0, errors.ErrUnsupported
}

func (s standalone) List(ctx context.Context, _ string) (map[string]bool, error) {
	p, err := s.m.read(ctx)
	running := map[string]bool{}
	for _, r := range p.Live {
		running[r.ID] = true
	}
	return running, err
}

// Exec does what the guest's dial command would.
func (s standalone) Exec(ctx context.Context, _ string, c container.Command) (int, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", s.m.cfg.Guest.Address)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	if _, err := c.Stdout.Write([]byte{wire.Connected}); err != nil {
		return 0, err
	}
	s.m.spawn(func() {
		_, _ = io.Copy(conn, c.Stdin) // until the tunnel closes
		conn.Close()
	})
	_, err = io.Copy(c.Stdout, conn)
	return 0, err
}
