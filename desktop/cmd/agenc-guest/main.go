//go:build unix

// Command agenc-guest is the server inside a desktop.
//
//	AGENC_GUEST_TOKEN=... DISPLAY=:0 agenc-guest [-listen ADDRESS] [-state DIR]
//	agenc-guest dial   # joins its input and output to the server
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"net"
	"os"
	"os/signal"
	"path/filepath"
	"syscall"

	"github.com/jezek/xgb"

	"github.com/agenc-go/agenc/desktop/internal/guest"
	"github.com/agenc-go/agenc/desktop/internal/wire"
)

func main() {
	address := flag.String("listen", "127.0.0.1:"+wire.Port, "the server's address")
	state := flag.String("state", filepath.Join(os.TempDir(), "agenc-guest"), "the folder for records of processes, their logs and videos")
	flag.Parse()
	var err error
	switch flag.Arg(0) {
	case "":
		err = serve(*address, *state)
	case "dial":
		err = dial(*address)
	default:
		err = fmt.Errorf("%q is no command: there is only dial", flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "agenc-guest:", err)
		os.Exit(1)
	}
}

func serve(address, state string) error {
	xgb.Logger.SetOutput(io.Discard) // it warns at each connection to a display that asks for no credential
	cfg := guest.Config{Token: os.Getenv(wire.TokenVariable), Display: os.Getenv("DISPLAY"), StateDir: state}
	if servers := os.Getenv(wire.ServersVariable); servers != "" {
		if err := json.Unmarshal([]byte(servers), &cfg.Servers); err != nil {
			return fmt.Errorf("%s: %w", wire.ServersVariable, err)
		}
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	for _, dir := range []string{here, os.Getenv("HOME"), os.TempDir()} {
		if dir != "" && dir != "/" {
			cfg.Roots = append(cfg.Roots, dir)
		}
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	fmt.Println("Listening on", listener.Addr())
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	return guest.Serve(ctx, listener, cfg)
}

// dial is how the manager reaches a container that has no network, and no port.
func dial(address string) error {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	if _, err := os.Stdout.Write([]byte{wire.Connected}); err != nil {
		return err
	}
	ended := make(chan error, 2)
	relay := func(to io.Writer, from io.Reader) {
		_, err := io.Copy(to, from)
		ended <- err
	}
	go relay(conn, os.Stdin)
	go relay(os.Stdout, conn)
	return <-ended
}
