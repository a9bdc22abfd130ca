//go:build unix

package guest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/desktop/internal/wire"
)

// A recording is a managed process with this label, of which only one can run.
const videoLabel = "screen recording"

type video struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes,omitempty"`
}

func (s *server) recording() (path string, on bool) {
	s.processes.mu.Lock()
	defer s.processes.mu.Unlock()
	p, err := s.processes.find(videoLabel)
	if err != nil {
		return "", false
	}
	return p.Program[len(p.Program)-1], p.alive()
}

func (s *server) startVideo(ctx context.Context, in wire.Video) (video, error) {
	rate, badRate := within("framesPerSecond", in.FramesPerSecond, 15, 60)
	_, err := s.screenSize(ctx, wire.None{})
	if err = errors.Join(badRate, err); err != nil {
		return video{}, err
	}
	if path, on := s.recording(); on {
		return video{}, fmt.Errorf("%s is being recorded: stop that first", path)
	}
	path := filepath.Join(s.StateDir, time.Now().Format("20060102-150405.000")+".mp4")
	_, err = s.processes.start(ctx, call{}, wire.Start{Label: videoLabel, Command: "ffmpeg", Args: []string{
		"-loglevel", "error", "-f", "x11grab", "-framerate", strconv.Itoa(rate), "-i", s.Display,
		"-vf", "pad=ceil(iw/2)*2:ceil(ih/2)*2", "-preset", "ultrafast", "-pix_fmt", "yuv420p", path,
	}})
	for ; err == nil; time.Sleep(poll) {
		if _, missing := os.Stat(path); missing == nil {
			return video{Path: path}, nil
		}
		var now status
		if now, err = s.processes.status(ctx, wire.Process{ID: videoLabel}); err == nil && now.State != running {
			err = errors.New("ffmpeg failed: " + now.Log)
		}
		err = errors.Join(err, ctx.Err())
	}
	return video{}, err
}

func (s *server) stopVideo(ctx context.Context, _ wire.None) (video, error) {
	path, on := s.recording()
	if !on {
		return video{}, errors.New("nothing is being recorded")
	}
	if _, err := s.processes.stop(ctx, wire.Stop{Process: wire.Process{ID: videoLabel}, GraceSeconds: 30}); err != nil {
		return video{}, err
	}
	info, err := os.Stat(path)
	if err != nil {
		return video{}, err
	}
	return video{path, info.Size()}, nil
}
