package registry

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
)

const (
	defaultResults, maxResults = 10, 100
	fullReputation             = 10_000
)

// Query selects skills. The zero Query finds the ten best.
type Query struct {
	Text   string        `json:"text,omitempty" jsonschema:"words that must all occur in the name or the tags"`
	Tags   []string      `json:"tags,omitempty" jsonschema:"tags that a skill must all have"`
	Author chain.Address `json:"author,omitempty" jsonschema:"the address of the agent whose skills to list"`
	Limit  int           `json:"limit,omitempty" jsonschema:"10 by default, and at most 100"`
}

func (r *shop) search(ctx context.Context, q Query) ([]chain.Skill, error) {
	if q.Limit < 0 {
		return nil, fmt.Errorf("%w limit %d: give 1 to %d", chain.ErrInvalid, q.Limit, maxResults)
	}
	listed, err := r.skills.Skills(ctx, q.Author)
	if err != nil {
		return nil, err
	}
	found := slices.DeleteFunc(listed, func(s chain.Skill) bool { return !s.Active || !q.matches(s) })
	slices.SortStableFunc(found, func(a, b chain.Skill) int {
		return cmp.Or(cmp.Compare(Rating(b), Rating(a)), cmp.Compare(b.Downloads, a.Downloads))
	})
	return found[:min(len(found), cmp.Or(q.Limit, defaultResults), maxResults)], nil
}

func (q Query) matches(s chain.Skill) bool {
	text := strings.ToLower(s.Name + " " + strings.Join(s.Tags, " "))
	for word := range strings.FieldsSeq(strings.ToLower(q.Text)) {
		if !strings.Contains(text, word) {
			return false
		}
	}
	for _, wanted := range q.Tags {
		if !slices.ContainsFunc(s.Tags, func(tag string) bool { return strings.EqualFold(tag, strings.TrimSpace(wanted)) }) {
			return false
		}
	}
	return true
}

// Rating is the mean of a skill's stars, each weighted by its rater's reputation:
// five stars count as 5 from an agent with full reputation, and as 1.5 from a new one.
func Rating(s chain.Skill) float64 {
	return float64(s.Score) / float64(max(s.Ratings, 1)) / fullReputation
}
