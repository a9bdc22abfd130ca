// Package bridges connects an agent to other ecosystems. Each bridge is a module
// in a package of its own, so one that fails leaves the others working, and a
// program links only those that it imports.
//
//   - [github.com/agenc-go/agenc/bridges/a2a] serves the agent to other agents, and uses them as tools.
//   - [github.com/agenc-go/agenc/bridges/agui] streams its runs to AG-UI front ends.
//   - [github.com/agenc-go/agenc/bridges/langchain] shares tools with LangChain, both ways.
//   - [github.com/agenc-go/agenc/bridges/x402] pays for HTTP resources, and charges for them.
//   - [github.com/agenc-go/agenc/bridges/farcaster] posts casts.
package bridges
