//go:build unix

package guest

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agenc-go/agenc/desktop/internal/wire"
)

const (
	done      = "Done."
	typingRun = 50 // characters
)

var (
	wheel       = map[string]string{"up": "4", "down": "5", "left": "6", "right": "7"}
	combination = regexp.MustCompile(`^\w+(\+\w+)*$`)
)

// xdotool also reports the keys that it does not know, though it then exits with 0.
func (s *server) xdotool(ctx context.Context, args ...string) (string, error) {
	said, err := s.command(ctx, "xdotool", args...).CombinedOutput()
	if words, _, _ := strings.Cut(string(said), "\n"); err != nil || strings.Contains(words, "No such key name") {
		return "", errors.Join(errors.New("xdotool failed: "+words), err)
	}
	return done, nil
}

// moveTo returns xdotool's words for going to p, if that is on the screen.
func (s *server) moveTo(ctx context.Context, p wire.Point) ([]string, error) {
	screen, err := s.screenSize(ctx, wire.None{})
	if err == nil && (p.X < 0 || p.Y < 0 || p.X >= screen.Width || p.Y >= screen.Height) {
		err = fmt.Errorf("(%d, %d) is off the screen, which is %d by %d", p.X, p.Y, screen.Width, screen.Height)
	}
	return []string{"mousemove", strconv.Itoa(p.X), strconv.Itoa(p.Y)}, err
}

func button(n int) (string, error) {
	n, err := within("button", n, 1, 3)
	return strconv.Itoa(n), err
}

func (s *server) move(ctx context.Context, in wire.Point) (string, error) {
	to, err := s.moveTo(ctx, in)
	if err != nil {
		return "", err
	}
	return s.xdotool(ctx, to...)
}

func (s *server) click(ctx context.Context, in wire.Click) (string, error) {
	to, offScreen := s.moveTo(ctx, in.Point)
	which, err := button(in.Button)
	if err = errors.Join(offScreen, err); err != nil {
		return "", err
	}
	if in.Double {
		to = append(to, "click", which)
	}
	return s.xdotool(ctx, append(to, "click", which)...)
}

func (s *server) drag(ctx context.Context, in wire.Drag) (string, error) {
	from, badFrom := s.moveTo(ctx, in.From)
	to, badTo := s.moveTo(ctx, in.To)
	which, err := button(in.Button)
	if err = errors.Join(badFrom, badTo, err); err != nil {
		return "", err
	}
	return s.xdotool(ctx, slices.Concat(from, []string{"mousedown", which, "sleep", "0.1"}, to, []string{"sleep", "0.1", "mouseup", which})...)
}

func (s *server) scroll(ctx context.Context, in wire.Scroll) (string, error) {
	clicks, err := within("clicks", in.Clicks, 3, 100)
	if err != nil {
		return "", err
	}
	if wheel[in.Direction] == "" {
		return "", errors.New("direction must be up, down, left or right")
	}
	return s.xdotool(ctx, "click", "--repeat", strconv.Itoa(clicks), "--delay", "20", wheel[in.Direction])
}

func (s *server) typeText(ctx context.Context, in wire.Text) (string, error) {
	typed := 0
	for run := range slices.Chunk([]rune(in.Text), typingRun) {
		// A character that no key has borrows one, and the window needs time to read it meanwhile.
		delay := "12"
		if slices.Max(run) > '~' {
			delay = "120"
		}
		if _, err := s.xdotool(ctx, "type", "--delay", delay, "--", string(run)); err != nil {
			return "", fmt.Errorf("after %d characters: %w", typed, err)
		}
		typed += len(run)
	}
	return done, nil
}

func (s *server) press(ctx context.Context, in wire.Key) (string, error) {
	if !combination.MatchString(in.Key) {
		return "", errors.New("key must be names joined by +, such as Return or ctrl+minus")
	}
	return s.xdotool(ctx, "key", "--", in.Key)
}
