// Package core is the root of AgenC's contracts. It holds no code itself.
//
// Modules never import one another: they meet through the packages below,
// which use the standard library alone.
//
//   - module: what a module declares, and the tokens through which it finds others
//   - hook: typed events that modules rewrite, gate or observe
//   - identity: who is acting, and for which tenant
//   - model: messages, and the language models that answer them
//   - tool: what an agent can do, and the hooks that guard it
//   - run: sessions, runs, their events and approvals
//   - pipeline: runs that follow a fixed plan instead of a model
//   - task: paid tasks, and the facts that help with them
//   - action: how tasks, transactions and MCP servers ask the policy for leave
//   - channel: chat platforms, and the hub that answers them
//   - command: slash commands
//   - outbox: replies that wait for their channel
//   - gateway: the webhooks, socket frames and console panels that modules add
//   - metric: counters, gauges and histograms
//   - heartbeat: what modules do at the agent's regular look around
//   - trace: steps of tasks that no journal holds
//   - chain: the marketplace on Solana, without its types
//   - peer: signed requests between agents
//   - container: a container engine
//   - store: the one persistence contract
//   - schedule: durable jobs
//   - secret: values that must reach no prompt, journal or log
//   - rawjson, strict, spell, relevance and public: pure helpers that several modules share
//   - coretest: a scripted model, a faulty Store, and a Host for a module by itself
package core
