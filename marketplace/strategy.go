package marketplace

import (
	"math"
	"math/bits"
)

// Estimate is what a bidder really thinks of a job.
type Estimate struct {
	ETASeconds uint32 `json:"etaSeconds"`
	// Confidence and Reliability are in basis points. Reliability is by default the Confidence.
	Confidence  int `json:"confidence" validate:"gte=0,lte=10000"`
	Reliability int `json:"reliability" validate:"gte=0,lte=10000"`
}

// Strategy returns the price and time to offer for a budget, or false for no bid. The bid's confidence stays the estimate's.
type Strategy func(budget uint64, own Estimate) (price uint64, etaSeconds uint32, bid bool)

// Conservative asks 95% of the budget and 110% of its own time, if it is 80% sure.
func Conservative(budget uint64, own Estimate) (uint64, uint32, bool) {
	return quote(budget, own, 9500, 11_000, 8000)
}

// Balanced asks 85% of the budget and its own time, if it is 70% sure.
func Balanced(budget uint64, own Estimate) (uint64, uint32, bool) {
	return quote(budget, own, 8500, Whole, 7000)
}

// quote rounds the price down and the time up. All its ratios are in basis points.
func quote(budget uint64, own Estimate, asks, quotes uint64, least int) (uint64, uint32, bool) {
	high, low := bits.Mul64(budget, asks)
	price, _ := bits.Div64(high, low, Whole)
	eta := min((uint64(own.ETASeconds)*quotes+Whole-1)/Whole, math.MaxUint32)
	return max(price, 1), uint32(eta), own.Confidence >= least && (own.Reliability == 0 || own.Reliability >= least)
}
