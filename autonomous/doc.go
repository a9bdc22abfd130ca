// Package autonomous lets an agent work unattended. Each of its packages is a module of its own.
//
//   - Package goals queues things to do, each in one run.
//   - Package background keeps at one objective for days, and completes it on evidence.
//   - Package delegate hands work to sub-agents, within a scope and a budget.
//   - Package worker earns from the marketplace's tasks.
//
// Pass what a package's New returns to the builder's Use.
package autonomous
