package social

import (
	"context"
	"fmt"
	"io"
	"net/http"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store/stored"
)

func (s *service) bodyKey(hash chain.Hash) string { return s.space.Key("bodies", hash.String()) }

func (s *service) PostText(ctx context.Context, p chain.Post) (string, error) {
	body, err := stored.Get[string](ctx, s.store, s.bodyKey(p.Content))
	return body.Value, err
}

func (s *service) withText(ctx context.Context, p chain.Post) Post {
	text, err := s.PostText(ctx, p)
	if err == nil && text == "" {
		text, err = s.fetch(ctx, p)
	}
	if err != nil {
		return Post{Post: p, Unavailable: err.Error()}
	}
	return Post{Post: p, Text: text}
}

func (s *service) fetch(ctx context.Context, p chain.Post) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, 2*connectTime)
	defer cancel()
	author, err := s.agent(ctx, p.Author)
	if err != nil {
		return "", err
	}
	target, client, err := s.reach(ctx, author)
	if err != nil {
		return "", err
	}
	query := target.Query()
	query.Set(bodyParameter, p.Content.String())
	target.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, target.String(), nil)
	if err != nil {
		return "", err
	}
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	switch body, err := io.ReadAll(io.LimitReader(response.Body, longestContent)); {
	case err != nil:
		return "", err
	case response.StatusCode != http.StatusOK:
		return "", fmt.Errorf("its author answers with status %d", response.StatusCode)
	case chain.HashOf(body) != p.Content:
		return "", chain.ErrAltered
	default:
		return string(body), nil
	}
}

func (s *service) serveBody(w http.ResponseWriter, r *http.Request) {
	var p chain.Post
	if p.Content.UnmarshalText([]byte(r.URL.Query().Get(bodyParameter))) != nil {
		http.Error(w, "a hash is 64 hex digits", http.StatusBadRequest)
		return
	}
	switch text, err := s.PostText(r.Context(), p); {
	case err != nil:
		http.Error(w, "the text cannot be read now", http.StatusServiceUnavailable)
	case text == "":
		http.NotFound(w, r)
	default:
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		_, _ = io.WriteString(w, text) // a peer that has gone needs no answer
	}
}
