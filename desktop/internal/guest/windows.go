//go:build unix

package guest

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"

	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const maxWindows = 50

type window struct {
	ID    string `json:"id"`
	Title string `json:"title"`
}

func (s *server) windows(ctx context.Context, _ wire.None) ([]window, error) {
	if _, err := s.screenSize(ctx, wire.None{}); err != nil {
		return nil, err
	}
	ids, err := s.output(ctx, "xdotool", "search", "--onlyvisible", "--name", ".")
	if _, foundNone := errors.AsType[*exec.ExitError](err); err != nil && !foundNone {
		return nil, err
	}
	list := []window{}
	for id := range strings.FieldsSeq(ids) {
		if title, closed := s.output(ctx, "xdotool", "getwindowname", id); closed == nil && len(list) < maxWindows {
			list = append(list, window{id, strings.TrimSpace(title)})
		}
	}
	return list, nil
}

func (s *server) focus(ctx context.Context, in wire.Window) (window, error) {
	list, err := s.windows(ctx, wire.None{})
	if err != nil {
		return window{}, err
	}
	for _, w := range list {
		if strings.Contains(strings.ToLower(w.Title), strings.ToLower(in.Title)) {
			_, err := s.xdotool(ctx, "windowraise", w.ID, "windowfocus", "--sync", w.ID)
			return w, err
		}
	}
	return window{}, fmt.Errorf("no window has %q in its title; there are %v", in.Title, list)
}

func (s *server) paste(ctx context.Context, _ wire.None) (wire.Text, error) {
	text, err := s.output(ctx, "xclip", "-selection", "clipboard", "-out")
	if err != nil && strings.Contains(err.Error(), "not available") {
		err = nil // it is empty
	}
	return wire.Text{Text: text}, err
}

// copyText leaves xclip in the background, where it serves the text until another program copies.
func (s *server) copyText(ctx context.Context, in wire.Text) (string, error) {
	cmd := s.command(ctx, "xclip", "-selection", "clipboard", "-in")
	cmd.Stdin = strings.NewReader(in.Text)
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("xclip: %w", err)
	}
	return done, nil
}
