//go:build unix

package guest

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/xproto"

	"github.com/agenc-go/agenc/desktop/internal/wire"
)

type size struct {
	Width  int `json:"width"`
	Height int `json:"height"`
}

func (s *server) connect() (*xgb.Conn, *xproto.ScreenInfo, error) {
	if s.Display == "" {
		return nil, nil, errors.New("this desktop has no screen")
	}
	x, err := xgb.NewConnDisplay(s.Display)
	if err != nil {
		return nil, nil, fmt.Errorf("the display %s does not answer: %w", s.Display, err)
	}
	return x, xproto.Setup(x).DefaultScreen(x), nil
}

func (s *server) screenSize(context.Context, wire.None) (size, error) {
	x, screen, err := s.connect()
	if err != nil {
		return size{}, err
	}
	defer x.Close()
	return size{int(screen.WidthInPixels), int(screen.HeightInPixels)}, nil
}

func (s *server) screenshot(context.Context, wire.None) (wire.Reply, error) {
	x, screen, err := s.connect()
	if err != nil {
		return wire.Reply{}, err
	}
	defer x.Close()
	got, err := xproto.GetImage(x, xproto.ImageFormatZPixmap, xproto.Drawable(screen.Root), 0, 0, screen.WidthInPixels, screen.HeightInPixels, math.MaxUint32).Reply()
	if err != nil {
		return wire.Reply{}, fmt.Errorf("reading the screen: %w", err)
	}
	picture := image.NewRGBA(image.Rect(0, 0, int(screen.WidthInPixels), int(screen.HeightInPixels)))
	if len(got.Data) != len(picture.Pix) {
		return wire.Reply{}, fmt.Errorf("the screen has a depth of %d bits: start it with 24", got.Depth)
	}
	for i := 0; i < len(got.Data); i += 4 { // X has blue first
		picture.Pix[i], picture.Pix[i+1], picture.Pix[i+2], picture.Pix[i+3] = got.Data[i+2], got.Data[i+1], got.Data[i], 0xff
	}
	var file bytes.Buffer
	if err := png.Encode(&file, picture); err != nil {
		return wire.Reply{}, err
	}
	return wire.Reply{
		Text:   fmt.Sprintf(`{"width":%d,"height":%d,"sha256":"%x"}`, screen.WidthInPixels, screen.HeightInPixels, sha256.Sum256(file.Bytes())),
		Images: [][]byte{file.Bytes()},
	}, nil
}
