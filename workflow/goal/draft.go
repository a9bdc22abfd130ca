package goal

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/workflow/graph"
	"github.com/agenc-go/agenc/workflow/internal/dag"
)

const longestName = 64

// Draft is a graph as a model, or a person, writes it.
type Draft struct {
	Tasks      []Task  `json:"tasks"`
	Confidence float64 `json:"confidence,omitempty" jsonschema:"from 0 to 1, that these tasks reach the objective"`
	Rationale  string  `json:"rationale,omitempty" jsonschema:"why the work is divided so"`
}

// Task is a node of a [Draft].
type Task struct {
	Name         string         `json:"name,omitempty" jsonschema:"a short name, by which other tasks refer to it"`
	Description  string         `json:"description" jsonschema:"all that a stranger needs to do it"`
	Reward       string         `json:"reward,omitempty" jsonschema:"in whole SOL or tokens; by default 0.1"`
	Capabilities []string       `json:"capabilities,omitempty" jsonschema:"what a worker needs, such as inference; by default compute"`
	Kind         chain.TaskKind `json:"kind,omitempty" jsonschema:"exclusive (the default), collaborative or competitive"`
	Workers      int            `json:"workers,omitempty" jsonschema:"1 by default; up to 4 unless it is exclusive"`
	Within       string         `json:"within,omitempty" jsonschema:"the time that it is given, such as 90m; by default 1h"`
	Review       string         `json:"review,omitempty" jsonschema:"how long we have to reject an answer, such as 24h; without it, any answer is paid at once"`
	After        []Need         `json:"after,omitempty" jsonschema:"the tasks that must be completed first"`
}

// Need is a link of a [Draft].
type Need struct {
	Task string     `json:"task"`
	Edge chain.Edge `json:"edge,omitempty" jsonschema:"data (the default) if its answer is needed, ordering if not, or proof"`
}

// Terms bound a graph. The zero Terms are SOL, 25 tasks, and no budget.
type Terms struct {
	Mint     chain.Address `json:"mint,omitempty"`
	Decimals uint8         `json:"decimals,omitempty"`      // of Mint
	Budget   uint64        `json:"budget,omitempty,string"` // for all the rewards, in base units
	MaxTasks int           `json:"maxTasks,omitempty"`
	NoProofs bool          `json:"noProofs,omitempty"`
}

func (t Terms) withDefaults() Terms {
	if t.Mint == "" {
		t.Decimals = chain.SOLDecimals
	}
	t.MaxTasks = cmp.Or(t.MaxTasks, 25)
	return t
}

// Plan is a draft that can run.
type Plan struct {
	Draft    Draft         `json:"draft"`
	Graph    chain.Graph   `json:"-"` // it has no ID yet
	Outline  graph.Outline `json:"outline"`
	Total    string        `json:"total"` // of the rewards, in whole SOL or tokens
	Warnings []string      `json:"warnings,omitempty"`
}

// Build turns a draft into a plan, or returns all its [graph.Faults].
func Build(d Draft, terms Terms) (Plan, error) {
	terms = terms.withDefaults()
	p := Plan{Draft: d, Graph: chain.Graph{Mint: terms.Mint}}
	var faults dag.Findings
	faults.Require(len(d.Tasks) <= terms.MaxTasks, "it has %d tasks, and at most %d are allowed", len(d.Tasks), terms.MaxTasks)
	faults.Require(0 <= d.Confidence && d.Confidence <= 1, "its confidence must be from 0 to 1")

	names, meant := p.name(d.Tasks)
	for i, t := range d.Tasks {
		p.Graph.Nodes = append(p.Graph.Nodes, t.node(names[i], terms, &faults))
		for _, need := range t.After {
			faults.Require(need.Edge != chain.Proof || !terms.NoProofs, "node %q: proof edges are not allowed", names[i])
			p.Graph.Links = append(p.Graph.Links, chain.Link{From: cmp.Or(meant[need.Task], need.Task), To: names[i], Edge: need.Edge})
		}
	}
	faults = append(faults, graph.Check(p.Graph, time.Time{})...) // every deadline is relative
	p.Graph, p.Outline = dag.Normal(p.Graph), graph.Describe(p.Graph)
	total := p.Outline.Reward(terms.Mint)
	p.Total = chain.FormatAmount(total, terms.Decimals)
	faults.Require(terms.Budget == 0 || total <= terms.Budget, "its rewards add up to %s, and the budget is %s", p.Total, chain.FormatAmount(terms.Budget, terms.Decimals))
	if len(faults) > 0 {
		return Plan{}, graph.Faults(faults)
	}
	return p, nil
}

var unfit = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// name gives each task a name of its own. meant maps a name as it was written to the first task that had it.
func (p *Plan) name(tasks []Task) (names []string, meant map[string]string) {
	meant, taken := map[string]string{}, map[string]bool{}
	for i, t := range tasks {
		base := cmp.Or(strings.Trim(unfit.ReplaceAllString(t.Name, "_"), "_"), fmt.Sprint("task_", i+1))
		name := base[:min(len(base), longestName)]
		for n := 2; taken[name]; n++ {
			suffix := fmt.Sprint("_", n)
			name = base[:min(len(base), longestName-len(suffix))] + suffix
		}
		if name != t.Name {
			p.Warnings = append(p.Warnings, fmt.Sprintf("task %d, %q, is named %q", i+1, t.Name, name))
		}
		names, taken[name], meant[t.Name] = append(names, name), true, cmp.Or(meant[t.Name], name)
	}
	return names, meant
}

// node reports what cannot be read, and puts something valid in its place so that it is not reported twice.
func (t Task) node(name string, terms Terms, faults *dag.Findings) chain.Node {
	read := func(err error) bool {
		faults.Require(err == nil, "node %q: %v", name, err)
		return err == nil
	}
	faults.Require(strings.TrimSpace(t.Description) != "", "node %q: it has no description", name)
	n := chain.Node{Name: name, Posting: chain.Posting{Kind: t.Kind, Workers: t.Workers, Reward: 1, Within: time.Hour}}
	n.Spec, _ = json.Marshal(struct { // a string always encodes
		Description string `json:"description"`
	}{t.Description})
	if reward, err := chain.ParseAmount(cmp.Or(t.Reward, "0.1"), terms.Decimals); read(err) {
		n.Reward = reward
	}
	if within, err := time.ParseDuration(cmp.Or(t.Within, "1h")); read(err) {
		n.Within = within
	}
	if review, err := time.ParseDuration(cmp.Or(t.Review, "0")); read(err) {
		n.Review = review
	}
	capabilities, err := chain.ParseCapabilities(t.Capabilities...)
	read(err)
	n.Capabilities = cmp.Or(capabilities, chain.Compute)
	return n
}
