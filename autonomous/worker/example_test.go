package worker_test

import (
	"fmt"
	"time"

	"github.com/agenc-go/agenc/autonomous/worker"
	"github.com/agenc-go/agenc/core/chain"
)

// The filter chooses the tasks, and the risk of each sets how strict its critic is.
func Example() {
	filter, now := worker.Filter{MinReward: chain.SOL / 100}, time.Now()
	for _, task := range []chain.Task{
		{Reward: 5000},
		{Reward: chain.SOL / 50, Kind: chain.Exclusive, MaxWorkers: 1, Deadline: now.Add(48 * time.Hour)},
		{Reward: 3 * chain.SOL, Kind: chain.Competitive, Workers: 3, MaxWorkers: 4, Deadline: now.Add(time.Hour)},
	} {
		if filter.Wants(task) {
			fmt.Printf("risk %.3f\n", worker.Assess(task, now, worker.Signals{}, worker.Signals{}).Score)
		} else {
			fmt.Println("left alone")
		}
	}
	// Output:
	// left alone
	// risk 0.238
	// risk 0.655
}
