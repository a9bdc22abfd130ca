package marketplace

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
	"strings"
)

// Policy is how a book tells its best bid.
type Policy string

// The policies.
const (
	BestPrice     Policy = "best_price"
	BestETA       Policy = "best_eta"
	WeightedScore Policy = "weighted_score"
)

// Weights are in basis points that sum to [Whole]. The zero Weights are 4,000, 3,000, 2,000 and 1,000.
type Weights struct {
	Price       uint16 `json:"price,omitempty"`
	ETA         uint16 `json:"eta,omitempty"`
	Confidence  uint16 `json:"confidence,omitempty"`
	Reliability uint16 `json:"reliability,omitempty"`
}

// TopScore is the score of the best bid by a measure.
const TopScore = 1_000_000

// Score places a bid among the live ones, from 0 for the worst to [TopScore].
type Score struct {
	Total       uint32 `json:"total"`
	Price       uint32 `json:"price"`
	ETA         uint32 `json:"eta"`
	Confidence  uint32 `json:"confidence"`
	Reliability uint32 `json:"reliability"`
}

// Ranked is a bid with its weighted score, whatever the policy.
type Ranked struct {
	*Bid
	Score Score `json:"score"`
}

func (r Rules) clean() (Rules, error) {
	var f faults
	r.Policy = cmp.Or(Policy(tidy(string(r.Policy))), BestPrice)
	f.require(r.Policy == BestPrice || r.Policy == BestETA || r.Policy == WeightedScore, "the policy %.80q must be best_price, best_eta or weighted_score", r.Policy)
	if w := r.Weights; w != (Weights{}) {
		sum := int(w.Price) + int(w.ETA) + int(w.Confidence) + int(w.Reliability)
		f.require(sum == Whole, "the weights sum to %d, and must sum to %d", sum, Whole)
		f.require(r.Policy == WeightedScore, "only the policy weighted_score takes weights")
	}
	return r, f.err()
}

// span is the range of one measure, in which more is better.
type span struct{ worst, best uint64 }

func (s span) place(value uint64) uint32 {
	if s.best == s.worst {
		return TopScore
	}
	high, low := bits.Mul64(value-s.worst, TopScore)
	place, _ := bits.Div64(high, low, s.best-s.worst)
	return uint32(place)
}

func (o *Offer) measures() [4]uint64 {
	return [4]uint64{math.MaxUint64 - o.Price, math.MaxUint32 - uint64(o.ETASeconds), uint64(o.Confidence), uint64(cmp.Or(o.Reliability, o.Confidence))}
}

// Rank orders bids, the best first, and points into them. Ties go to the earlier bid, and then to the smaller ID.
func (r Rules) Rank(bids []Bid) ([]Ranked, error) {
	r, err := r.clean()
	if err != nil {
		return nil, err
	}
	spans := [4]span{{worst: math.MaxUint64}, {worst: math.MaxUint64}, {worst: math.MaxUint64}, {worst: math.MaxUint64}}
	for i := range bids {
		for m, value := range bids[i].measures() {
			spans[m] = span{min(spans[m].worst, value), max(spans[m].best, value)}
		}
	}
	w := cmp.Or(r.Weights, Weights{4000, 3000, 2000, 1000})
	ranked := make([]Ranked, len(bids))
	for i := range bids {
		m := bids[i].measures()
		s := Score{Price: spans[0].place(m[0]), ETA: spans[1].place(m[1]), Confidence: spans[2].place(m[2]), Reliability: spans[3].place(m[3])}
		s.Total = uint32((uint64(s.Price)*uint64(w.Price) + uint64(s.ETA)*uint64(w.ETA) +
			uint64(s.Confidence)*uint64(w.Confidence) + uint64(s.Reliability)*uint64(w.Reliability)) / Whole)
		ranked[i] = Ranked{&bids[i], s}
	}
	cost := map[Policy]func(Ranked) uint64{
		BestPrice:     func(b Ranked) uint64 { return b.Price },
		BestETA:       func(b Ranked) uint64 { return uint64(b.ETASeconds) },
		WeightedScore: func(b Ranked) uint64 { return uint64(TopScore - b.Score.Total) },
	}[r.Policy]
	slices.SortFunc(ranked, func(a, b Ranked) int {
		if order := cmp.Compare(cost(a), cost(b)); order != 0 {
			return order
		}
		return cmp.Or(a.Placed.Compare(b.Placed), strings.Compare(a.ID, b.ID))
	})
	return ranked, nil
}
