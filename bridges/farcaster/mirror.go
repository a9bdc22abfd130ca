package farcaster

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/peer"
	"github.com/agenc-go/agenc/core/store/stored"
	"github.com/agenc-go/agenc/core/tool"
)

// mirror casts those of our posts that it has not, oldest first.
func (s *service) mirror(ctx context.Context) error {
	var (
		register chain.Agents
		feed     chain.Feed
		network  peer.Network
	)
	if err := errors.Join(chain.AgentsToken.Into(s.host, &register), chain.FeedToken.Into(s.host, &feed), peer.Token.Into(s.host, &network)); err != nil {
		return err
	}
	self, err := register.Self(ctx)
	if err != nil {
		return err
	}
	posts, err := feed.Posts(ctx, self.Address)
	for _, p := range slices.Backward(posts) {
		if topics := s.cfg.Mirror.Topics; p.Parent != "" || p.Topic == "collab" || len(topics) > 0 && !slices.Contains(topics, p.Topic) {
			continue
		}
		if err := s.mirrorPost(ctx, network, p); err != nil {
			return err
		}
	}
	return err
}

func (s *service) mirrorPost(ctx context.Context, network peer.Network, p chain.Post) error {
	c := Cast{Key: "post/" + string(p.Address), Channel: s.cfg.Mirror.Channel}
	done, err := stored.Get[record](ctx, s.store, s.recordKey(c.Key))
	if err != nil || done.Exists() {
		return err
	}
	if c.Text, err = network.PostText(ctx, p); err != nil || c.Text == "" {
		return err
	}
	if c.Text = strings.TrimSpace(c.Text); len(c.Text) > longestText {
		c.Text = strings.ToValidUTF8(c.Text[:longestText-len("…")], "") + "…"
	}
	scope := identity.Scope{Tenant: identity.DefaultTenant, Caller: identity.Caller{ID: "mirror", Channel: name}}
	if err := action.Admit(ctx, s.host, action.Action{Scope: scope, Key: name + "/" + c.Key, Type: action.ToolCall, Name: castTool, Class: tool.Destructive, Hosts: s.cfg.hosts()}); err != nil {
		return err
	}
	_, err = s.cast(ctx, c)
	if refusal, ok := errors.AsType[*Error](err); ok && refusal.Status == http.StatusBadRequest { // it would block the posts behind it for ever
		err = s.remember(ctx, c, record{Refusal: refusal.Error()})
	}
	if err != nil {
		return err
	}
	return wait(ctx, s.cfg.Pause)
}
