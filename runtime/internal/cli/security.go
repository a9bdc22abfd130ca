package cli

import (
	"maps"
	"net"
	"net/url"
	"os"
	"slices"

	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/runtime/all"
	"github.com/agenc-go/agenc/tools/sandbox"
)

func (f *findings) checkSecurity(c all.Config) {
	switch {
	case c.Gateway.Exposed():
		f.add("gateway", worrying, "other machines can reach %s, and tokens cross the network unencrypted: put a TLS proxy before it", c.Gateway.Address())
	case c.Auth.Secret == "" || c.Auth.LocalBypass:
		f.add("gateway", worrying, "every user and program of this machine is an admin: set auth.secret, without auth.localBypass")
	default:
		f.add("gateway", fine, "it serves only this machine, and only with a token")
	}
	switch {
	case c.Tools.Mode() != sandbox.Off:
		f.add("commands", fine, "they are confined to %s", c.Tools.Mode())
	case slices.Contains(c.Allow, "bash"):
		f.add("commands", broken, "bash runs with neither approval nor a sandbox: set tools.sandbox, or take it out of allow")
	default:
		f.add("commands", fine, "they wait for approval")
	}
	f.checkPolicy(c)
	f.checkAddresses(c)
}

func (f *findings) checkPolicy(c all.Config) {
	p := c.Policy
	if c.PolicyFile != "" {
		data, err := os.ReadFile(c.PolicyFile)
		if p = new(policy.Config); err == nil {
			*p, err = policy.Parse(data)
		}
		if err != nil {
			f.fail(c.PolicyFile, err)
			return
		}
	}
	switch {
	case p == nil:
		f.add("policy", worrying, "there is none, so nothing bounds spending or keeps an audit log: add the section policy")
		return
	case p.Mode == policy.Shadow || p.Mode == policy.Off:
		f.add("policy", worrying, "its mode is %s, so it refuses nothing", p.Mode)
	default:
		f.add("policy", fine, "it is enforced")
	}
	if p.Production || p.MaxRiskScore != nil && *p.MaxRiskScore < 1 {
		f.add("risk", fine, "there is a ceiling")
	} else {
		f.add("risk", worrying, "no call is too risky for the policy: set its maxRiskScore")
	}
}

// checkAddresses looks for what would cross a network unencrypted.
func (f *findings) checkAddresses(c all.Config) {
	addresses := map[string][]string{"gateway.origins": c.Gateway.Origins, "store.redis": {c.Store.Redis}}
	addModel := func(key string, m all.Model) {
		for _, each := range append([]all.Model{m}, m.Fallbacks...) {
			addresses[key] = append(addresses[key], each.Address())
		}
	}
	addModel("model", c.Model)
	for name, m := range c.Models {
		addModel("models."+name, m)
	}
	for name, server := range c.MCPServers {
		addresses["mcpServers."+name] = []string{server.URL}
	}
	for _, poll := range c.Heartbeat.Polls {
		addresses["heartbeat.polls"] = append(addresses["heartbeat.polls"], poll.URL)
	}
	for _, sink := range c.Background.Sinks {
		addresses["background.sinks"] = append(addresses["background.sinks"], string(sink.URL))
	}
	if c.Chain != nil {
		addresses["chain.rpc.urls"] = c.Chain.RPC.URLs
	}
	if c.Telemetry != nil {
		addresses["telemetry.endpoint"] = []string{c.Telemetry.Endpoint}
	}
	before := len(*f)
	for _, key := range slices.Sorted(maps.Keys(addresses)) {
		for _, address := range addresses[key] {
			u, err := url.Parse(address)
			if err == nil && (u.Scheme == "http" || u.Scheme == "redis") && u.Hostname() != "localhost" && !net.ParseIP(u.Hostname()).IsLoopback() {
				f.add("encryption", worrying, "%s reaches %s unencrypted: use %ss://", key, u.Host, u.Scheme)
			}
		}
	}
	if len(*f) == before {
		f.add("encryption", fine, "no address of another machine is unencrypted")
	}
}
