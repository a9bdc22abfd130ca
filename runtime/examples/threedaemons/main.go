// Command threedaemons has a publisher hire two other daemons: one through bids and escrow, and then
// both as a team. The publisher is killed while it pays the team. It runs offline, on the test ledger.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/ledger"
	"github.com/agenc-go/agenc/protocol/wallet"
	"github.com/agenc-go/agenc/social"
)

// setupVariable makes this program one of the daemons.
const setupVariable = "THREE_DAEMONS_SETUP"

func main() {
	ctx, cancel := context.WithTimeout(context.Background(), 3*time.Minute)
	run := stage
	if os.Getenv(setupVariable) != "" {
		run = daemon
	}
	err := run(ctx)
	if cancel(); err != nil {
		log.Fatal(err)
	}
}

// party is a daemon as the stage sees it. Its socket outlives its process.
type party struct {
	key    *wallet.Key
	socket *os.File
}

// stage runs the ledger, starts the daemons, and counts the money.
func stage(ctx context.Context) error {
	dir, err := os.MkdirTemp("", "threedaemons")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cluster := ledger.New(ledger.Config{})
	if err := cluster.Moderator().Save(filepath.Join(dir, "moderator.json")); err != nil {
		return err
	}
	firstLife, kill := context.WithCancel(ctx)
	defer kill()
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if cluster.ServeHTTP(w, r); cluster.Count("transfer") == 1 { // one member has been paid, and the other has not
			kill()
		}
	}))
	defer node.Close()

	s, parties := setup{Dir: dir, RPC: node.URL}, map[string]party{}
	for _, name := range names {
		if parties[name], err = s.enrol(ctx, cluster, name); err != nil {
			return err
		}
	}
	cluster.Advance(2 * time.Hour) // an agent must be an hour old to post
	books, err := openBooks(ctx, cluster, s, parties)
	if err != nil {
		return err
	}

	working, dismiss := context.WithCancel(ctx)
	var workers sync.WaitGroup
	defer workers.Wait()
	defer dismiss()
	for _, name := range names[1:] {
		workers.Go(func() { _, _ = s.run(working, name, parties[name]) }) // each works until it is killed
	}
	if _, err := s.run(firstLife, publisher, parties[publisher]); firstLife.Err() == nil || ctx.Err() != nil {
		return fmt.Errorf("the publisher was to be killed: %w", err)
	}
	fmt.Println("The publisher was killed after its first payment. Started again, it says:")
	report, err := s.run(ctx, publisher, parties[publisher])
	if err != nil {
		return err
	}
	fmt.Printf("%s\n", report)
	if err := await(ctx, func() (bool, error) { return cluster.Count("cancel_bid") > 0, nil }); err != nil { // the loser takes back its bond
		return err
	}
	return books.print(ctx)
}

// enrol gives a daemon a funded key, a socket and a registration.
func (s *setup) enrol(ctx context.Context, cluster *ledger.Ledger, name string) (p party, _ error) {
	p.key = wallet.NewKey()
	cluster.Fund(p.key.PublicKey(), 10*chain.SOL)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return p, err
	}
	defer listener.Close()
	p.socket, err = listener.File()
	if err := errors.Join(err, p.key.Save(filepath.Join(s.Dir, name+".json"))); err != nil {
		return p, err
	}
	on, err := protocol.Open(memstore.New(), s.chain(name))
	if err != nil {
		return p, err
	}
	self := chain.Registration{Capabilities: chain.Inference, Endpoint: "http://" + listener.Addr().String()}
	if name == publisher {
		self.Capabilities = chain.Coordinator
	}
	receipt, err := on.Register(ctx, chain.Intent{Key: "register"}, self)
	if err != nil {
		return p, err
	}
	agent, err := wallet.ParseAddress(receipt.Account)
	cluster.SetReputation(agent, 6000) // which it would take some thirty tasks to earn
	s.Peers = append(s.Peers, social.Peer{Agent: receipt.Account, Alias: name, Endpoint: self.Endpoint})
	return p, err
}

// run starts a daemon, which is killed when ctx ends, and returns what it has printed.
func (s setup) run(ctx context.Context, name string, p party) ([]byte, error) {
	s.Name = name
	text, err := json.Marshal(s)
	self, lost := os.Executable()
	if err := errors.Join(err, lost); err != nil {
		return nil, err
	}
	process := exec.CommandContext(ctx, self)
	process.Env, process.ExtraFiles, process.Stderr = append(os.Environ(), setupVariable+"="+string(text)), []*os.File{p.socket}, os.Stderr
	return process.Output()
}

// await asks until the answer is yes. An error may only mean that a peer is not up yet.
func await(ctx context.Context, done func() (bool, error)) error {
	for {
		yes, err := done()
		if yes && err == nil {
			return nil
		}
		select {
		case <-ctx.Done():
			return errors.Join(ctx.Err(), err)
		case <-time.After(tick):
		}
	}
}
