// Package registry publishes, finds, buys and installs the skills that are listed on the chain.
//
//	r := registry.New(registry.Config{Skills: skills.Config{Dirs: []string{"skills"}}})
//	agent, err := builder.Use(protocol.New(cfg), r).Build(ctx)
//	found, err := r.Search(ctx, registry.Query{Text: "report"})
//
// The chain holds a skill's name, tags, price and hash, and the content store its text.
package registry

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/hook"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/skills"
)

const moduleName = "skill_registry"

// Config says where the agent's skills are.
type Config struct {
	// Skills is the config of the agent's skills module. A skill is installed in the first of its Dirs.
	Skills skills.Config
	// NoTools keeps the registry from the model.
	NoTools bool
}

// Registry is a module that offers the skill_ tools. Its methods work while its agent runs.
type Registry struct {
	cfg  Config
	live module.Live[shop]
}

// shop is the registry of a running agent.
type shop struct {
	folders skills.Config
	hooks   hook.Bus
	skills  chain.Skills
	content chain.Content
	agents  chain.Agents
	wallet  chain.Wallet
}

// New returns the module, which needs that of the protocol.
func New(cfg Config) *Registry { return &Registry{cfg: cfg} }

// Manifest implements [module.Module].
func (r *Registry) Manifest() module.Manifest {
	config := struct {
		Dirs []string `json:"dirs" validate:"min=1,dive,required" hint:"name the folder in which to install skills"`
	}{r.cfg.Skills.Dirs}
	return module.Manifest{
		Name: moduleName, Ring: module.Service, Config: config,
		Requires: []module.Key{tool.RegistryToken, chain.SkillsToken, chain.ContentToken, chain.AgentsToken, chain.WalletToken},
	}
}

// Register implements [module.Module].
func (r *Registry) Register(_ context.Context, host module.Host) error {
	s := &shop{folders: r.cfg.Skills, hooks: host.Hooks()}
	err := errors.Join(
		chain.SkillsToken.Into(host, &s.skills), chain.ContentToken.Into(host, &s.content),
		chain.AgentsToken.Into(host, &s.agents), chain.WalletToken.Into(host, &s.wallet), r.live.Begin(host, s),
	)
	if err != nil || r.cfg.NoTools {
		return err
	}
	return tool.Offer(host, s.tools()...)
}

// Search returns the skills on sale that match q, by [Rating] and then by downloads.
func (r *Registry) Search(ctx context.Context, q Query) ([]chain.Skill, error) {
	s, err := r.live.Get(moduleName)
	if err != nil {
		return nil, err
	}
	return s.search(ctx, q)
}

// Install downloads and checks a skill, buys it unless the agent has or wrote it, and only then
// writes it. So a failed download costs nothing, and however often it is called, it pays once.
func (r *Registry) Install(ctx context.Context, in chain.Intent, o Order) (Installation, error) {
	s, err := r.live.Get(moduleName)
	if err != nil {
		return Installation{}, err
	}
	return s.install(ctx, in, o)
}

// Verify checks a listing's hash against its text in the content store, and
// against the installed skill of its name, if any. A difference is [chain.ErrAltered].
func (r *Registry) Verify(ctx context.Context, skill chain.Address) (Installation, error) {
	s, err := r.live.Get(moduleName)
	if err != nil {
		return Installation{}, err
	}
	return s.verify(ctx, skill)
}

// Publish validates a skill, uploads it and lists it, as the next version if the agent has one
// of that name. The receipt's Account is the listing. What is listed already is not sent again.
func (r *Registry) Publish(ctx context.Context, in chain.Intent, o Offer) (chain.Receipt, error) {
	s, err := r.live.Get(moduleName)
	if err != nil {
		return chain.Receipt{}, err
	}
	return s.publish(ctx, in, o)
}

// Rate gives 1 to 5 stars to a skill that the agent has bought. The program takes one rating from each buyer.
func (r *Registry) Rate(ctx context.Context, in chain.Intent, skill chain.Address, stars int) (chain.Receipt, error) {
	s, err := r.live.Get(moduleName)
	if err != nil {
		return chain.Receipt{}, err
	}
	return s.rate(ctx, in, skill, stars)
}

func (r *shop) rate(ctx context.Context, in chain.Intent, skill chain.Address, stars int) (chain.Receipt, error) {
	if err := checkStars(stars); err != nil {
		return chain.Receipt{}, err
	}
	return r.skills.Rate(ctx, in, skill, stars)
}

func checkStars(stars int) error {
	if stars < 1 || stars > 5 {
		return fmt.Errorf("%w rating %d: give a whole number from 1 to 5", chain.ErrInvalid, stars)
	}
	return nil
}
