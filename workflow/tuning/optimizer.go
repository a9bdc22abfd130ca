package tuning

import (
	"cmp"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/graph"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

// Search bounds the variants of a graph. A zero field takes its default.
type Search struct {
	Seed     uint64 `json:"seed"`     // 17
	Variants int    `json:"variants"` // 8
	// Budget bounds the rewards in each mint. By default no variant costs more than the graph does.
	Budget uint64 `json:"budget,string"`
}

// Candidate is a graph that competes.
type Candidate struct {
	Graph  chain.Graph `json:"graph"`
	Hash   chain.Hash  `json:"hash"`
	Change string      `json:"change"`
	// Runs is how many are on record. With none it is untested: it has no Score, and is fit only for a canary.
	Runs  int     `json:"runs"`
	Score float64 `json:"score"`
}

// Proposal is a choice among candidates, with all that it rests on.
type Proposal struct {
	Search     Search      `json:"search"`
	Candidates []Candidate `json:"candidates"` // the first is the graph as it is
	Chosen     int         `json:"chosen"`
	Reason     string      `json:"reason"`
}

// Optimize varies a valid graph, and chooses the candidate whose recorded runs scored best.
func Optimize(g chain.Graph, s Search, now time.Time, history func(chain.Hash) ([]Outcome, error)) (Proposal, error) {
	s.Seed, s.Variants = cmp.Or(s.Seed, 17), cmp.Or(s.Variants, 8)
	p := Proposal{Search: s, Candidates: vary(dag.Normal(g), s, now), Reason: "no variant has scored better on record"}
	for i := range p.Candidates {
		c := &p.Candidates[i]
		outcomes, err := history(c.Hash)
		if err != nil {
			return Proposal{}, err
		}
		for _, o := range outcomes {
			c.Score += o.Score() / float64(len(outcomes))
		}
		if c.Runs = len(outcomes); c.Score > p.Candidates[p.Chosen].Score && p.Candidates[0].Runs > 0 {
			p.Chosen = i
			p.Reason = fmt.Sprintf("%s: it scored %.3f in %d runs, against %.3f in %d", c.Change, c.Score, c.Runs, p.Candidates[0].Score, p.Candidates[0].Runs)
		}
	}
	if p.Candidates[0].Runs == 0 {
		p.Reason = "the graph itself has no runs to compare with"
	}
	return p, nil
}

// triesPerVariant bounds the search of a graph that has few valid variants.
const triesPerVariant = 20

func vary(g chain.Graph, s Search, now time.Time) []Candidate {
	random, base := rand.New(rand.NewPCG(s.Seed, 0)), graph.Describe(g)
	candidates := []Candidate{{Graph: g, Hash: base.Hash, Change: "unchanged"}}
	changes := []func(*chain.Graph, *rand.Rand) string{reparent, changeKind, scaleRewards, shiftDeadlines}
	for try := 0; try < s.Variants*triesPerVariant && len(candidates) <= s.Variants; try++ {
		variant := dag.Normal(g)
		change := pick(random, changes...)(&variant, random)
		if len(graph.Check(variant, now)) > 0 {
			continue
		}
		outline := graph.Describe(variant)
		dear := slices.ContainsFunc(outline.Rewards, func(b chain.Balance) bool { return b.Units > cmp.Or(s.Budget, base.Reward(b.Mint)) })
		if !dear && !slices.ContainsFunc(candidates, func(c Candidate) bool { return c.Hash == outline.Hash }) {
			candidates = append(candidates, Candidate{Graph: dag.Normal(variant), Hash: outline.Hash, Change: change})
		}
	}
	return candidates
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func reparent(g *chain.Graph, random *rand.Rand) string {
	var movable []*chain.Link
	for i := range g.Links {
		if g.Links[i].Edge == chain.Ordering {
			movable = append(movable, &g.Links[i])
		}
	}
	if movable == nil {
		return ""
	}
	l := pick(random, movable...)
	was := l.From
	l.From = pick(random, g.Nodes...).Name
	return fmt.Sprintf("%s waits for %s instead of %s", l.To, l.From, was)
}

func changeKind(g *chain.Graph, random *rand.Rand) string {
	n := &g.Nodes[random.IntN(len(g.Nodes))]
	n.Kind = pick(random, chain.Exclusive, chain.Collaborative, chain.Competitive)
	return fmt.Sprintf("%s is %s", n.Name, n.Kind)
}

func scaleRewards(g *chain.Graph, random *rand.Rand) string {
	percent := pick[uint64](random, 80, 90, 110, 125)
	for i := range g.Nodes {
		high, low := bits.Mul64(g.Nodes[i].Reward, percent)
		if g.Nodes[i].Reward = 0; high < 100 { // or it overflows, and is left invalid
			g.Nodes[i].Reward, _ = bits.Div64(high, low, 100)
		}
	}
	return fmt.Sprintf("rewards at %d%%", percent)
}

func shiftDeadlines(g *chain.Graph, random *rand.Rand) string {
	minutes := pick(random, -60, -15, 15, 60)
	shift := time.Duration(minutes) * time.Minute
	for i := range g.Nodes {
		if n := &g.Nodes[i]; n.Deadline.IsZero() {
			n.Within += shift
		} else {
			n.Deadline = n.Deadline.Add(shift)
		}
	}
	return fmt.Sprintf("deadlines moved by %+d minutes", minutes)
}
