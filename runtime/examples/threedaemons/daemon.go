package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/marketplace"
	"github.com/agenc-go/agenc/memory/sqlite"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/node"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/social"
	"github.com/agenc-go/agenc/team"
)

const (
	publisher, writer, checker = "publisher", "writer", "checker"
	tick                       = 200 * time.Millisecond
)

var names = []string{publisher, writer, checker}

// setup is a daemon's config. The directory is needed only because the endpoints are on loopback.
type setup struct {
	Name, Dir, RPC string
	Peers          []social.Peer
}

func (s setup) chain(name string) protocol.Config {
	return protocol.Config{
		RPC:     node.Config{URLs: []string{s.RPC}},
		KeyFile: filepath.Join(s.Dir, name+".json"), ModeratorKeyFile: filepath.Join(s.Dir, "moderator.json"),
		Content: protocol.ContentConfig{Dir: filepath.Join(s.Dir, "content")},
	}
}

func (s setup) alias(agent chain.Address) string {
	return s.Peers[slices.IndexFunc(s.Peers, func(p social.Peer) bool { return strings.EqualFold(string(p.Agent), string(agent)) })].Alias
}

// modules are what each daemon deals through.
type modules struct {
	setup
	peers  *social.Social
	market *marketplace.Market
	teams  *team.Teams
}

func daemon(ctx context.Context) error {
	var m modules
	if err := json.Unmarshal([]byte(os.Getenv(setupVariable)), &m.setup); err != nil {
		return err
	}
	trade := marketplace.Config{Escrow: true, Poll: tick}
	if m.Name != publisher {
		trade.Bidder = &marketplace.Bidder{
			Hosts: []string{publisher}, EscrowOnly: true, Estimate: marketplace.Estimate{ETASeconds: 60, Confidence: 9000},
			Strategy: map[string]string{writer: "balanced", checker: "conservative"}[m.Name],
		}
	}
	m.peers, m.market, m.teams = social.New(social.Config{Peers: m.Peers, Rate: 6000}), marketplace.New(trade), team.New(team.Config{})
	agent, err := agenc.NewAgentBuilder(m.Name).
		Model(coretest.Script(coretest.Say("Tides follow the moon."))).
		Store(sqlite.File(filepath.Join(m.Dir, m.Name+".db"))).Workers(agenc.WorkerConfig{Poll: tick / 4}).
		Use(protocol.New(m.chain(m.Name)), m.peers, m.market, m.teams).
		Build(ctx)
	if err != nil {
		return err
	}
	defer agent.Close(ctx)
	listener, err := net.FileListener(os.NewFile(3, "socket"))
	if err != nil {
		return err
	}
	server := &http.Server{Handler: m.peers, ReadHeaderTimeout: 5 * time.Second}
	go server.Serve(listener) //nolint:errcheck // it ends with the server
	defer server.Close()
	if m.Name == publisher {
		if err := m.hire(ctx); err != nil {
			return err
		}
		return m.lead(ctx)
	}
	return m.collaborate(ctx)
}

// hire has an article written by the best bidder. Every step is safe to repeat, so after a crash it simply begins again.
func (m modules) hire(ctx context.Context) error {
	writers, err := m.peers.Search(ctx, social.Search{Capabilities: chain.Inference})
	if err != nil {
		return err
	}
	fmt.Printf("Found %d agents that can write.\n", len(writers))
	desk := m.market.As("")
	r, err := desk.Get(ctx, "article")
	if errors.Is(err, marketplace.ErrNotFound) {
		r, err = desk.Request(ctx, "article", marketplace.Need{
			Title: "Explain the tides", Deliverables: []string{"One sentence"}, Capabilities: chain.Inference,
			Budget: chain.SOL, Deadline: time.Now().Add(24 * time.Hour), Rules: marketplace.Rules{Public: true}, Escrow: true,
		})
	}
	if err != nil {
		return err
	}
	err = await(ctx, func() (_ bool, err error) {
		switch r, err = desk.Get(ctx, "article"); {
		case r.Status == marketplace.Bidding && r.Bids == len(writers):
			_, err = desk.Match(ctx, r.ID)
		case r.Status == marketplace.Delivered && r.Proof != "":
			_, err = desk.Complete(ctx, r.ID)
		}
		return r.Status == marketplace.Completed, err
	})
	if err == nil {
		fmt.Printf("Of %d bids, the %s's won at %d lamports, and delivered: %s\n", r.Bids, m.alias(r.Winner.Bidder.Agent()), r.Winner.Price, r.Proof)
	}
	return err
}

// lead forms a team through the feed, and pays it.
func (m modules) lead(ctx context.Context) error {
	c, err := m.peers.Request(ctx, social.Call{Key: "atlas", Title: "An atlas of tides", Capabilities: chain.Inference, Members: 2})
	if err != nil {
		return err
	}
	desk := m.teams.As("")
	if err := await(ctx, func() (_ bool, err error) {
		if now, err := m.peers.Collaboration(ctx, c.ID); err != nil || now.Stage == social.Open {
			return false, err
		}
		if c, err = m.peers.Form(ctx, c.ID); err != nil {
			return false, err
		}
		contract, err := desk.Contract(ctx, c.Contract)
		return contract.Status == team.Completed, err
	}); err != nil {
		return err
	}
	if _, err := desk.Finalize(ctx, c.Contract, 600_000_000, ""); err != nil {
		return err
	}
	payout, err := desk.Settle(ctx, c.Contract)
	fmt.Printf("A team of %d has shared %d lamports, and is owed %d.\n", len(payout.Members), payout.Total, payout.Owed())
	return err
}

// collaborate joins the first team that is called for, does its part, and stays up for the bidder.
func (m modules) collaborate(ctx context.Context) error {
	self, err := m.peers.Find(ctx, m.Name)
	if err != nil {
		return err
	}
	err = await(ctx, func() (bool, error) {
		calls, err := m.peers.Calls(ctx)
		if err != nil || len(calls) == 0 {
			return false, err
		}
		c, err := m.peers.Answer(ctx, calls[0].ID, true)
		if err != nil || c.Stage != social.Formed {
			return false, err
		}
		_, err = m.teams.At(string(c.Requester)).Complete(ctx, c.Contract, string(self.Address), "")
		return true, err
	})
	<-ctx.Done()
	return err
}
