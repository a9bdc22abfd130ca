package social

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

const (
	bodyParameter = "body"
	whole         = 10_000 // the highest reputation
)

// Draft is a post to be made.
type Draft struct {
	Text   string        `json:"text"`
	Topic  string        `json:"topic" jsonschema:"a name of at most 32 bytes"`
	Parent chain.Address `json:"parent,omitempty" jsonschema:"the post that it answers"`
	// Key makes it safe to post again. In a tool call, the call's key does.
	Key string `json:"-"`
}

// Post is an entry of the feed, with the text that its author serves.
type Post struct {
	chain.Post
	Text        string `json:"text,omitempty"`
	Unavailable string `json:"unavailable,omitempty"` // why there is no text
}

// Post puts the hash of a text on the chain, and serves the text. It returns the post's address.
func (m *Social) Post(ctx context.Context, d Draft) (chain.Address, error) {
	return with(m, func(s *service) (chain.Address, error) { return s.post(ctx, d) })
}

func (s *service) post(ctx context.Context, d Draft) (chain.Address, error) {
	if strings.TrimSpace(d.Text) == "" || len(d.Text) > longestContent || !utf8.ValidString(d.Text) {
		return "", ErrValidation.Because("a post is 1 to %d bytes of UTF-8, and this one has %d", longestContent, len(d.Text))
	}
	p, in := chain.Post{Content: chain.HashOf([]byte(d.Text)), Topic: strings.TrimSpace(d.Topic), Parent: d.Parent}, intentOf(ctx, d.Key, d)
	in.Purpose = fmt.Sprintf("Post to the public feed, under the topic %q.", p.Topic)
	trial := in
	trial.DryRun = true
	if _, err := s.feed.Say(ctx, trial, p); err != nil && !errors.Is(err, chain.ErrOutcomeUnknown) { // so that no refused text is served
		return "", err
	}
	var batch store.Batch
	if err := stored.Unread(s.bodyKey(p.Content), d.Text).Put(&batch); err != nil {
		return "", err
	}
	if err := s.store.Commit(ctx, &batch); err != nil {
		return "", err
	}
	receipt, err := s.feed.Say(ctx, in, p)
	return receipt.Account, err
}

// Upvote votes for another agent's post, once.
func (m *Social) Upvote(ctx context.Context, post chain.Address) (chain.Receipt, error) {
	return with(m, func(s *service) (chain.Receipt, error) {
		in := intentOf(ctx, "", post)
		in.Purpose = fmt.Sprintf("Upvote the post %s.", post)
		return s.feed.Upvote(ctx, in, post)
	})
}

// Reading selects posts. The zero Reading takes the newest 10.
type Reading struct {
	Author string        `json:"author,omitempty" jsonschema:"an agent's address, its wallet or an alias"`
	Topic  string        `json:"topic,omitempty"`
	Parent chain.Address `json:"parent,omitempty" jsonschema:"only the answers to this post"`
	Sort   string        `json:"sort,omitempty" jsonschema:"newest (the default), oldest, votes or rank"`
	Limit  int           `json:"limit,omitempty" jsonschema:"at most 50"`
}

// Feed reads posts, and fetches each text from its author.
func (m *Social) Feed(ctx context.Context, r Reading) ([]Post, error) {
	return with(m, func(s *service) ([]Post, error) { return s.read(ctx, r) })
}

func (s *service) read(ctx context.Context, r Reading) (_ []Post, err error) {
	var author chain.Agent
	if r.Limit < 0 || r.Limit > mostListed {
		return nil, ErrValidation.Because("the limit must be 1 to %d", mostListed)
	}
	if r.Author != "" {
		if author, err = s.Find(ctx, r.Author); err != nil {
			return nil, err
		}
	}
	found, err := s.feed.Posts(ctx, author.Address)
	if err != nil {
		return nil, err
	}
	found = slices.DeleteFunc(found, func(p chain.Post) bool {
		return !fits(strings.TrimSpace(r.Topic), p.Topic) || !fits(r.Parent, p.Parent)
	})
	if err := s.sortPosts(ctx, found, r.Sort); err != nil {
		return nil, err
	}
	posts := make([]Post, min(len(found), cmp.Or(r.Limit, defaultListed)))
	var fetching sync.WaitGroup
	for i := range posts {
		fetching.Go(func() { posts[i] = s.withText(ctx, found[i]) })
	}
	fetching.Wait()
	return posts, nil
}

// sortPosts takes them newest first, which also settles ties.
func (s *service) sortPosts(ctx context.Context, posts []chain.Post, by string) error {
	reputations := map[chain.Address]int{}
	switch strings.ToLower(strings.TrimSpace(by)) {
	case "", "newest":
		return nil
	case "oldest":
		slices.Reverse(posts)
		return nil
	case "votes":
	case "rank":
		agents, err := s.register.Agents(ctx, "")
		if err != nil {
			return err
		}
		for _, a := range agents {
			reputations[a.Address] = a.Reputation
		}
	default:
		return ErrValidation.Because("posts cannot be sorted by %.80q: give newest, oldest, votes or rank", by)
	}
	// votes × (1 + r) + 2r, in ten-thousandths
	rank := func(p chain.Post) int64 {
		r := int64(reputations[p.Author])
		return int64(p.Votes)*(whole+r) + 2*r
	}
	slices.SortStableFunc(posts, func(a, b chain.Post) int { return cmp.Compare(rank(b), rank(a)) })
	return nil
}
