package all

import (
	"github.com/agenc-go/agenc/autonomous/goals"
	"github.com/agenc-go/agenc/autonomous/worker"
	"github.com/agenc-go/agenc/engine/tasks"
	"github.com/agenc-go/agenc/workflow/onchain"
)

// Worker is the section "worker".
type Worker struct {
	worker.Config
	// Tools are the only ones that a task may use, and Steps bounds the model's replies in one attempt.
	Tools []string `json:"tools"`
	Steps int      `json:"steps" validate:"gte=0"`
}

func addWorker(a *Assembly, c Config) {
	if c.Worker != nil {
		a.Use(tasks.New(tasks.Config{Tools: c.Worker.Tools, Steps: c.Worker.Steps}), worker.New(c.Worker.Config))
	}
}

func addGoals(a *Assembly, c Config) {
	if c.Goals != nil {
		a.Use(goals.New(*c.Goals))
	}
}

func addGraphs(a *Assembly, c Config) {
	if c.Graphs != nil && c.Chain != nil {
		section := *c.Graphs
		section.NoTools = section.NoTools || c.Chain.NoTools
		a.Use(onchain.New(section))
	}
}
