package marketplace_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "github.com/agenc-go/agenc/marketplace"
)

func bid(id string, price uint64, eta uint32, confidence, reliability int) Bid {
	return Bid{ID: id, Offer: Offer{Price: price, ETASeconds: eta, Confidence: confidence, Reliability: reliability}}
}

func TestEachPolicyPicksItsWinner(t *testing.T) {
	bids := []Bid{bid("a", 100, 60, 9000, 9000), bid("b", 80, 120, 8000, 8000), bid("c", 90, 90, 10_000, 7000)}
	for policy, winner := range map[Policy]string{"": "b", BestPrice: "b", BestETA: "a", WeightedScore: "c"} {
		assert.Equal(t, winner, must(Rules{Policy: policy}.Rank(bids))[0].ID, policy)
	}
	assert.Equal(t, Score{Total: 550_000, Price: 500_000, ETA: 500_000, Confidence: TopScore}, must(Rules{Policy: WeightedScore}.Rank(bids))[0].Score)
	assert.Equal(t, "a", must(Rules{Policy: WeightedScore, Weights: Weights{Reliability: Whole}}.Rank(bids))[0].ID)
	assert.Equal(t, Score{TopScore, TopScore, TopScore, TopScore, TopScore}, must(Rules{}.Rank(bids[:1]))[0].Score)

	_, err := Rules{Policy: WeightedScore, Weights: Weights{Price: 65_535, ETA: 10_001}}.Rank(bids)
	assert.ErrorIs(t, err, ErrValidation)
}

func TestScoresAreExactAtTheEndsOfTheRange(t *testing.T) {
	ranked := must(Rules{}.Rank([]Bid{bid("a", 0, 1, 0, 0), bid("b", 1, 1, 0, 0), bid("c", math.MaxUint64/2, 1, 0, 0), bid("d", math.MaxUint64, 1, 0, 0)}))
	for i, want := range []uint32{TopScore, TopScore - 1, TopScore / 2, 0} {
		assert.Equal(t, want, ranked[i].Score.Price)
	}
}

// randomBids draws each measure from so many values: few make for ties.
func randomBids(r *rand.Rand, n int, values uint64) []Bid {
	bids := make([]Bid, n)
	for i := range bids {
		bids[i] = bid(fmt.Sprint("b", i), r.Uint64N(values), uint32(r.Uint64N(values)), int(r.Uint64N(values)%Whole), int(r.Uint64N(values)%Whole))
		bids[i].Placed = time.Unix(int64(r.Uint64N(values)%1e9), 0)
	}
	return bids
}

func TestMatchingDoesNotDependOnTheOrderOfBids(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	order := func(rules Rules, bids []Bid) (places []string) {
		for _, b := range must(rules.Rank(bids)) {
			places = append(places, fmt.Sprint(b.ID, b.Score))
		}
		return places
	}
	for range 600 {
		bids := randomBids(r, r.IntN(30), []uint64{2, 5, math.MaxUint64}[r.IntN(3)])
		rules := Rules{Policy: []Policy{BestPrice, BestETA, WeightedScore}[r.IntN(3)]}
		want := order(rules, bids)
		r.Shuffle(len(bids), func(i, j int) { bids[i], bids[j] = bids[j], bids[i] })
		require.Equal(t, want, order(rules, bids))
	}
}

func TestTiesGoToTheEarlierBidAndThenTheSmallerID(t *testing.T) {
	bids := []Bid{bid("a", 1, 1, 1, 1), bid("c", 1, 1, 1, 1), bid("b", 1, 1, 1, 1)}
	bids[0].Placed = time.Unix(1, 0)
	ranked := must(Rules{}.Rank(bids))
	assert.Equal(t, "bca", ranked[0].ID+ranked[1].ID+ranked[2].ID)
}

func TestStrategies(t *testing.T) {
	quote := func(s Strategy, budget uint64, own Estimate) string { return fmt.Sprint(s(budget, own)) }
	assert.Equal(t, "950 112 true", quote(Conservative, 1000, Estimate{ETASeconds: 101, Confidence: 8000}))
	assert.Equal(t, "950 110 false", quote(Conservative, 1000, Estimate{ETASeconds: 100, Confidence: 9000, Reliability: 7999}))
	assert.Equal(t, "15679732462653118872 100 true", quote(Balanced, math.MaxUint64, Estimate{ETASeconds: 100, Confidence: 7000}))
	assert.Equal(t, "1 100 false", quote(Balanced, 1, Estimate{ETASeconds: 100, Confidence: 6999}))
}

// BenchmarkRank reports what ten times the bids cost. It ranks many books in turn, or the processor would learn a small one by heart.
func BenchmarkRank(b *testing.B) {
	r := rand.New(rand.NewPCG(5, 6))
	var small, large [][]Bid
	for range 16 {
		small, large = append(small, randomBids(r, 500, 1e6)), append(large, randomBids(r, 5000, 1e6))
	}
	for _, policy := range []Policy{BestPrice, BestETA, WeightedScore} {
		b.Run(string(policy), func(b *testing.B) {
			var spent [2]time.Duration
			for i := 0; b.Loop(); i++ {
				for size, books := range [][][]Bid{small, large} {
					began := time.Now()
					must(Rules{Policy: policy}.Rank(books[i%len(books)]))
					spent[size] += time.Since(began)
				}
			}
			b.ReportMetric(float64(spent[1].Microseconds())/float64(b.N), "µs/5000")
			b.ReportMetric(float64(spent[1])/float64(spent[0]), "5000/500")
		})
	}
}
