package registry

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path/filepath"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/skills"
)

const (
	family       = "skills"
	writeTimeout = 3 * time.Minute
)

func (r *shop) tools() []tool.Tool {
	readers := []tool.Tool{
		tool.New("skill_search", "Search the skills that are for sale on the chain. Strangers write their names and tags.", r.searchTool).ReadOnly().Family(family),
		tool.New("skill_verify", "Check that a listed skill, and its installed copy, are what its author published.", r.verifyTool).ReadOnly().Local().Family(family),
	}
	if r.wallet.Address() == "" {
		return readers
	}
	return append(readers,
		writer("skill_install", "Buy a listed skill, unless it is bought already, and install it.", r.installTool).Local().Touches(r.touchedByInstall),
		writer("skill_publish", "Offer one of your own skills for sale. Its text becomes public.", r.publishTool).Local().Touches(r.touchedByPublish),
		writer("skill_rate", "Rate a skill that you have bought. It can be rated once.", r.rateTool).
			Touches(func(in rateArgs) (tool.Footprint, error) { return tool.Footprint{}, checkStars(in.Stars) }),
	)
}

func writer[In, Out any](name, description string, run func(context.Context, In) (Out, error)) tool.Func[In] {
	return tool.New(name, description, run).Class(tool.Financial).Idempotent().NeedsApproval().Family(family).Timeout(writeTimeout)
}

// hit is a listing as the model sees it.
type hit struct {
	Address   chain.Address `json:"address"`
	Name      string        `json:"name"`
	Tags      []string      `json:"tags,omitempty"`
	Author    chain.Address `json:"author"`
	Price     string        `json:"price"`
	Rating    float64       `json:"rating"`
	Ratings   int           `json:"ratings"`
	Downloads int           `json:"downloads"`
	Hash      chain.Hash    `json:"hash"`
}

func (r *shop) searchTool(ctx context.Context, q Query) ([]hit, error) {
	found, err := r.search(ctx, q)
	hits := make([]hit, len(found))
	for i, s := range found {
		hits[i] = hit{s.Address, s.Name, s.Tags, s.Author, Price(s), math.Round(100*Rating(s)) / 100, s.Ratings, s.Downloads, s.Content}
	}
	return hits, err
}

type skillArgs struct {
	Skill chain.Address `json:"skill" jsonschema:"the listing's address"`
}

func (r *shop) verifyTool(ctx context.Context, in skillArgs) (Installation, error) {
	return r.verify(ctx, in.Skill)
}

type installArgs struct {
	skillArgs
	MaxPrice string `json:"maxPrice" jsonschema:"the most to pay, in SOL, such as 0.01"`
	Hash     string `json:"hash,omitempty" jsonschema:"the hash that the search gave, so that no other text is accepted"`
}

func (in installArgs) order() (o Order, err error) {
	o.Skill = in.Skill
	if o.MaxPrice, err = chain.ParseAmount(in.MaxPrice, chain.SOLDecimals); err == nil && in.Hash != "" {
		err = o.Content.UnmarshalText([]byte(in.Hash))
	}
	return o, err
}

func (r *shop) touchedByInstall(in installArgs) (tool.Footprint, error) {
	o, err := in.order()
	if err != nil {
		return tool.Footprint{}, err
	}
	dir, err := filepath.Abs(r.folders.Dirs[0])
	return tool.Footprint{Lamports: o.MaxPrice, Writes: []string{resolved(dir)}}, err
}

// resolved follows the links in as much of an absolute path as exists.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil || filepath.Dir(path) == path {
		return cmp.Or(target, path)
	}
	return filepath.Join(resolved(filepath.Dir(path)), filepath.Base(path))
}

func (r *shop) installTool(ctx context.Context, in installArgs) (Installation, error) {
	o, err := in.order()
	if err != nil {
		return Installation{}, err
	}
	return r.install(ctx, chain.IntentOf(ctx, o.MaxPrice), o)
}

type publishArgs struct {
	Name  string `json:"name" jsonschema:"the skill's name"`
	Price string `json:"price" jsonschema:"what a buyer pays, in SOL, such as 0.01"`
}

// offer takes a name and no path, so that the model can publish nothing but a skill.
func (r *shop) offer(in publishArgs) (Offer, error) {
	e := skills.Discover(r.folders).Find(in.Name)
	if e == nil || e.File == "" {
		return Offer{}, fmt.Errorf("you have no skill of your own named %q", in.Name)
	}
	price, err := chain.ParseAmount(in.Price, chain.SOLDecimals)
	return Offer{Path: cmp.Or(e.Folder, e.File), Price: price}, err
}

func (r *shop) touchedByPublish(in publishArgs) (tool.Footprint, error) {
	o, err := r.offer(in)
	if err == nil {
		_, _, err = o.read() // before anybody is asked to approve it
	}
	return tool.Footprint{}, err
}

func (r *shop) publishTool(ctx context.Context, in publishArgs) (chain.Receipt, error) {
	o, err := r.offer(in)
	if err != nil {
		return chain.Receipt{}, err
	}
	return r.publish(ctx, chain.IntentOf(ctx, 0), o)
}

type rateArgs struct {
	skillArgs
	Stars int `json:"stars" jsonschema:"from 1 to 5"`
}

func (r *shop) rateTool(ctx context.Context, in rateArgs) (chain.Receipt, error) {
	return r.rate(ctx, chain.IntentOf(ctx, 0), in.Skill, in.Stars)
}
