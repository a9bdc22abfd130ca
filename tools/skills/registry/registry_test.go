package registry_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/tools/internal/tooltest"
	"github.com/agenc-go/agenc/tools/skills"
	"github.com/agenc-go/agenc/tools/skills/registry"
)

// market lists whatever a stranger likes, and its store checks no hash.
type market struct {
	listed []chain.Skill
	texts  map[chain.Hash][]byte
	bought []chain.Address
}

func (m *market) Put(_ context.Context, data []byte) (string, error) {
	m.texts[chain.HashOf(data)] = data
	return "", nil
}

func (m *market) Get(_ context.Context, hash chain.Hash) ([]byte, error) {
	return m.texts[hash], map[bool]error{true: chain.ErrNotFound}[m.texts[hash] == nil]
}

type (
	register = chain.Agents
	agents   struct{ register }
)

func (agents) Self(context.Context) (chain.Agent, error) { return chain.Agent{Address: "us"}, nil }

func (m *market) Skill(_ context.Context, address chain.Address) (chain.Skill, error) {
	if i := slices.IndexFunc(m.listed, func(s chain.Skill) bool { return s.Address == address }); i >= 0 {
		return m.listed[i], nil
	}
	return chain.Skill{}, chain.ErrNotFound
}

func (m *market) Skills(_ context.Context, author chain.Address) ([]chain.Skill, error) {
	return slices.DeleteFunc(slices.Clone(m.listed), func(s chain.Skill) bool { return author != "" && s.Author != author }), nil
}

func (m *market) Publish(_ context.Context, _ chain.Intent, s chain.Skill) (chain.Receipt, error) {
	s.Address, s.Author, s.Active = chain.Address(s.Name), "us", true
	m.listed = append(m.listed, s)
	return chain.Receipt{Account: s.Address}, nil
}

func (m *market) Bought(_ context.Context, skill chain.Address) (bool, error) {
	return slices.Contains(m.bought, skill), nil
}

func (m *market) Buy(_ context.Context, _ chain.Intent, s chain.Skill) (chain.Receipt, error) {
	m.bought = append(m.bought, s.Address)
	return chain.Receipt{Signature: "paid"}, nil
}

func (*market) Rate(context.Context, chain.Intent, chain.Address, int) (chain.Receipt, error) {
	return chain.Receipt{}, chain.ErrRefused
}

func text(name string) []byte {
	return fmt.Appendf(nil, "---\nname: %s\ndescription: About it.\nversion: 1\n---\nSteps.", name)
}

func (m *market) offer(name string, text []byte) registry.Order {
	m.texts[chain.HashOf(text)] = text
	address := chain.Address(fmt.Sprint(len(m.listed)))
	m.listed = append(m.listed, chain.Skill{Address: address, Name: name, Content: chain.HashOf(text), Price: 5000, Active: true})
	return registry.Order{Skill: address, MaxPrice: 5000}
}

func boot(t *testing.T) (m *market, r *registry.Registry, a *tooltest.Agent, dir string) {
	m, dir = &market{texts: map[chain.Hash][]byte{}}, filepath.Join(t.TempDir(), "skills")
	r = registry.New(registry.Config{Skills: skills.Config{Dirs: []string{dir}}})
	services := tooltest.Services{chain.SkillsToken: m, chain.ContentToken: m, chain.AgentsToken: agents{}, chain.WalletToken: &tooltest.Wallet{}}
	return m, r, tooltest.BootWith(t, services, r), dir
}

func TestSearch(t *testing.T) {
	m, r, _, _ := boot(t)
	for i := range 120 {
		m.listed = append(m.listed, chain.Skill{Name: fmt.Sprint("filler", i), Active: true})
	}
	m.listed = append(m.listed,
		chain.Skill{Name: "many-poor", Tags: []string{"pdf"}, Score: 10 * 2 * 5000, Ratings: 10, Downloads: 99, Active: true},
		chain.Skill{Name: "good", Tags: []string{"PDF", "tax"}, Score: 5 * 5000, Ratings: 1, Downloads: 1, Active: true, Author: "ann"},
		chain.Skill{Name: "good-and-known", Tags: []string{"pdf"}, Score: 5 * 5000, Ratings: 1, Downloads: 7, Active: true},
		chain.Skill{Name: "withdrawn", Tags: []string{"pdf"}},
	)
	names := func(q registry.Query) (names []string) {
		found, err := r.Search(t.Context(), q)
		require.NoError(t, err)
		for _, s := range found {
			names = append(names, s.Name)
		}
		return names
	}
	assert.Equal(t, []string{"good-and-known", "good", "many-poor"}, names(registry.Query{Text: "Pdf"}))
	for _, q := range []registry.Query{{Tags: []string{"pdf", " tax"}}, {Text: "tax good"}, {Author: "ann"}} {
		assert.Equal(t, []string{"good"}, names(q))
	}
	assert.Empty(t, names(registry.Query{Tags: []string{"pd"}}))
	assert.Len(t, names(registry.Query{}), 10)
	assert.Len(t, names(registry.Query{Limit: 500}), 100)
}

func TestWhatCannotBeInstalledIsNotPaidFor(t *testing.T) {
	m, r, _, dir := boot(t)
	dear, inTokens, replaced := m.offer("a", text("a")), m.offer("a", text("a")), m.offer("a", text("a"))
	dear.MaxPrice, m.listed[1].Mint, replaced.Content = 4999, "mint", chain.Hash{1}
	altered := m.offer("b", text("b"))
	m.texts[chain.HashOf(text("b"))][40] ^= 1
	for want, order := range map[string]registry.Order{
		"more than the highest price": dear, "base units of mint": inTokens, "has replaced": replaced, "does not match its hash": altered,
		`its name is "../up"`:        m.offer("../up", text("../up")),
		`its text calls it "c"`:      m.offer("../../c", text("c")),
		"another skill named wallet": m.offer("Wallet", text("Wallet")),
		"must begin with a name":     m.offer("d", []byte("#!/bin/sh")),
		"not found":                  {Skill: "nowhere"},
	} {
		_, err := r.Install(t.Context(), chain.Intent{}, order)
		assert.ErrorContains(t, err, want)
	}
	assert.Empty(t, m.bought)
	left, err := os.ReadDir(filepath.Dir(dir))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestASkillIsBoughtOnce(t *testing.T) {
	m, r, a, dir := boot(t)
	order := m.offer("report", text("report"))
	args := tooltest.Args{"skill": order.Skill, "maxPrice": "0.000005"}
	declared, err := a.Inspect("skill_install", args)
	require.NoError(t, err)
	assert.EqualValues(t, 5000, declared.Lamports)

	require.NoError(t, os.WriteFile(dir, nil, 0o600))
	a.Refuses("skill_install", args, "installing it again is free")
	require.NoError(t, os.Remove(dir))
	m.listed[0].Price = 9000
	for range 2 {
		assert.NotContains(t, a.Text("skill_install", args), "purchase")
	}
	assert.Len(t, m.bought, 1)

	found, err := r.Verify(t.Context(), order.Skill)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(found.File, append(text("report"), '!'), 0o600))
	_, err = r.Verify(t.Context(), order.Skill)
	assert.ErrorIs(t, err, chain.ErrAltered)
}

func TestPublishingValidatesBeforeItUploads(t *testing.T) {
	m, r, a, dir := boot(t)
	bad := "---\nname: " + strings.Repeat("n", 33) + "\ndescription: D.\nmetadata: {agenc: {tags: ['a,b', " + strings.Repeat("t", 64) + "]}}\n---\n"
	e, err := skills.Import(dir, strings.NewReader(bad))
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(e.Folder, "run.sh"), nil, 0o600))
	_, err = r.Publish(t.Context(), chain.Intent{}, registry.Offer{Path: e.Folder, Price: 999})
	for _, want := range []string{"needs a version", "name is longer", "tags are longer", "a comma", "at least 1000", "its folder has more"} {
		assert.ErrorContains(t, err, want)
	}
	a.Refuses("skill_publish", tooltest.Args{"name": e.File, "price": "1"}, "no skill of your own")
	assert.Empty(t, m.texts)

	_, err = skills.Import(dir, strings.NewReader(string(text("report"))))
	require.NoError(t, err)
	for range 2 {
		assert.Contains(t, a.Text("skill_publish", tooltest.Args{"name": "report", "price": "0.01"}), `"account":"report"`)
	}
	assert.Equal(t, []chain.Skill{{Address: "report", Author: "us", Name: "report", Content: chain.HashOf(text("report")), Price: 10_000_000, Active: true}}, m.listed)
	a.Refuses("skill_rate", tooltest.Args{"skill": "report", "stars": 6}, "from 1 to 5")
}
