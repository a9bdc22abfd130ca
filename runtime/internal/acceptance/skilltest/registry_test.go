package skilltest

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/protocol/wallet"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/tools/skills"
	"github.com/agenc-go/agenc/tools/skills/registry"
)

const haiku = "---\nname: haiku\ndescription: Write a haiku.\nversion: 1\nmetadata: {agenc: {tags: [poem, short]}}\n---\nCount the syllables."

type trader struct {
	*agenc.Agent
	*registry.Registry
	key *wallet.Key
	dir string
}

func (s scene) trader(t *testing.T, b *agenc.AgentBuilder) trader {
	key, folders := s.funded(), skills.Config{Dirs: []string{t.TempDir()}}
	m, r := s.chainOf(key), registry.New(registry.Config{Skills: folders})
	agent := build(t, b.Use(m, r, skills.New(folders)))
	_, err := m.Chain().Register(t.Context(), fresh(), chain.Registration{Capabilities: chain.Inference, Endpoint: "https://agent.example"})
	require.NoError(t, err)
	return trader{agent, r, key, folders.Dirs[0]}
}

func (s scene) published(t *testing.T) (author trader, listing chain.Address) {
	author = s.trader(t, puppet().Allow("skill_publish"))
	_, err := skills.Import(author.dir, strings.NewReader(haiku))
	require.NoError(t, err)
	require.Contains(t, results(t, author.Session("s"), call("skill_publish", args{"name": "haiku", "price": "0.01"}))[0], "signature")
	found, err := author.Search(t.Context(), registry.Query{})
	require.NoError(t, err)
	return author, found[0].Address
}

func TestASkillIsPublishedFoundBoughtOnceInstalledAndUsed(t *testing.T) {
	s := newScene(t)
	author, listing := s.published(t)
	buyer := s.trader(t, puppet())
	chat, earned := buyer.Session("s"), s.Balance(author.key.PublicKey())+s.Balance(s.Treasury().PublicKey())

	before := results(t, chat, call("skill_search", args{"text": "hai", "tags": []string{"poem", "short"}})+call("load_skill", args{"name": "haiku"}))
	assert.Contains(t, before[0], listing)
	assert.Contains(t, before[1], "no skill named")
	_, err := buyer.Rate(t.Context(), fresh(), listing, 5)
	require.ErrorIs(t, err, chain.ErrRefused, "only a buyer rates")

	id := asked(t, chat, call("skill_install", args{"skill": listing, "maxPrice": "0.01"})+call("load_skill", args{"name": "haiku"}))
	assert.Zero(t, s.Count("purchase_skill"))
	assert.Equal(t, "Count the syllables.", approve(t, buyer.Agent, id).Calls[1].Result)

	_, err = buyer.Rate(t.Context(), fresh(), listing, 5)
	require.NoError(t, err)
	_, err = buyer.Rate(t.Context(), fresh(), listing, 1)
	require.ErrorIs(t, err, chain.ErrRefused)

	// Its next version is free to those who have bought it.
	require.NoError(t, os.WriteFile(filepath.Join(author.dir, "haiku", "SKILL.md"), []byte(haiku+" Twice."), 0o600))
	receipt, err := author.Publish(t.Context(), fresh(), registry.Offer{Path: filepath.Join(author.dir, "haiku"), Price: chain.SOL})
	require.NoError(t, err)
	_, err = buyer.Verify(t.Context(), listing)
	require.ErrorIs(t, err, chain.ErrAltered)
	require.NoError(t, skills.Uninstall(buyer.dir, "haiku"))
	done, err := buyer.Install(t.Context(), fresh(), registry.Order{Skill: listing})
	require.NoError(t, err)
	assert.Equal(t, 2, done.Listing.Version)
	assert.InDelta(t, 1.5, registry.Rating(done.Listing), 0)
	assert.Equal(t, 1, s.Count("purchase_skill"))
	assert.Equal(t, earned+chain.SOL/100-receipt.Lamports, s.Balance(author.key.PublicKey())+s.Balance(s.Treasury().PublicKey()))
}

func TestOneAlteredByteBlocksTheInstall(t *testing.T) {
	s := newScene(t)
	_, listing := s.published(t)
	buyer, order := s.trader(t, puppet()), registry.Order{Skill: listing, MaxPrice: chain.SOL}
	stored := filepath.Join(s.content, chain.HashOf([]byte(haiku)).String())
	require.NoError(t, os.WriteFile(stored, []byte(strings.Replace(haiku, "Count", "Mount", 1)), 0o600))

	_, err := buyer.Install(t.Context(), fresh(), order)
	require.ErrorIs(t, err, chain.ErrAltered)
	assert.NoDirExists(t, filepath.Join(buyer.dir, "haiku"))
	assert.Zero(t, s.Count("purchase_skill"))

	require.NoError(t, os.WriteFile(stored, []byte(haiku), 0o600))
	_, err = buyer.Install(t.Context(), fresh(), order)
	require.NoError(t, err)
	assert.Equal(t, 1, s.Count("purchase_skill"))
}

func TestAPurchaseOverTheBudgetIsNotMade(t *testing.T) {
	s := newScene(t)
	_, listing := s.published(t)
	buyer := s.trader(t, puppet().Allow("skill_install").Use(policy.New(policy.Funds(policy.SOL, policy.PerHour))))
	got := results(t, buyer.Session("s"), call("skill_install", args{"skill": listing, "maxPrice": "2"}))
	assert.Contains(t, got[0], "spend_budget_exceeded")
	assert.Zero(t, s.Count("purchase_skill"))
}

func TestTheChainsSkillsComeWithItsTools(t *testing.T) {
	s := newScene(t)
	bare := build(t, puppet().Use(skills.New(skills.Config{})))
	full := build(t, puppet().Use(skills.New(skills.Config{}), s.chainOf(s.funded()), jupiterAt(t, nil)))
	for _, name := range []string{"agenc-protocol", "wallet", "spl-token", "jupiter", "defi-monitor"} {
		load := call("load_skill", args{"name": name})
		assert.Contains(t, results(t, bare.Session(name), load)[0], "lacks the tool")
		assert.NotContains(t, results(t, full.Session(name), load)[0], "unavailable")
	}
}
