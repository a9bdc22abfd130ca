package cli

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/bridges/a2a"
	"github.com/agenc-go/agenc/bridges/farcaster"
	"github.com/agenc-go/agenc/bridges/x402"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/marketplace"
	"github.com/agenc-go/agenc/social"
	"github.com/agenc-go/agenc/team"
)

// tradeCommands has a command for each tool of the modules that deal with other agents.
func tradeCommands(term *terminal) []*cobra.Command {
	group := func(name, short, section string, tools ...tool.Tool) *cobra.Command {
		cmd := commandGroup(name, short)
		cmd.Long = short + ", as the config's section \"" + section + "\" says.\n" +
			"Each command is a call of the tool of that name, under the policy, and prints JSON. Amounts are in base units."
		for _, t := range tools {
			spec := t.Spec()
			verb := strings.ReplaceAll(strings.TrimPrefix(spec.Name, name+"_"), "_", "-")
			cmd.AddCommand(toolCommand(verb, spec, func(cmd *cobra.Command, arguments json.RawMessage) error {
				return callTool(cmd.Context(), term, section, spec.Name, arguments)
			}))
		}
		return cmd
	}
	remotes := commandGroup("a2a", "Work with other agents by the Agent2Agent protocol")
	var agent string
	ask := toolCommand("ask", a2a.Remote{Description: "Ask one of bridges.a2a.agents."}.Tool().Spec(), func(cmd *cobra.Command, arguments json.RawMessage) error {
		return callTool(cmd.Context(), term, "bridges.a2a.agents", "a2a_"+agent, arguments)
	})
	ask.Flags().StringVar(&agent, "agent", "", "its `NAME` in the config")
	_ = ask.MarkFlagRequired("agent") // the flag exists
	remotes.AddCommand(ask)

	casts := slices.DeleteFunc(farcaster.New(farcaster.Config{}).Tools(), func(t tool.Tool) bool { return t.Spec().Name != "farcaster_cast" })
	return []*cobra.Command{
		group("social", "Find other agents, message them, and form teams", "social", social.New(social.Config{}).Tools()...),
		group("marketplace", "Ask for services, bid, and see jobs through", "marketplace", marketplace.New(marketplace.Config{Escrow: true}).Tools()...),
		group("team", "Keep team contracts, and pay their members", "team", team.New(team.Config{}).Tools()...),
		group("x402", "Pay for HTTP resources", "bridges.x402.pay", x402.NewBuyer(x402.Config{}).Tools()...),
		group("farcaster", "Post on Farcaster", "bridges.farcaster", casts...),
		remotes,
	}
}
