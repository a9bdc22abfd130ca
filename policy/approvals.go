package policy

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy/internal/glob"
	"github.com/agenc-go/agenc/policy/internal/seal"
	"github.com/agenc-go/agenc/policy/internal/txn"
)

// rulePrefix tells the policy's rules from those of tools and other gates.
const rulePrefix = "policy:"

// approvalRule is an ApprovalRule for one pattern.
type approvalRule struct {
	ApprovalRule
	tool string
	id   string // the same after a restart, and wherever the rule stands in the list
}

func defaultApprovals() []ApprovalRule {
	return []ApprovalRule{
		{Name: "file_deletion", Tools: []string{"delete", "delete_file"}, Reason: "it deletes files"},
		{Name: "browser_script", Tools: []string{"evaluate_js", "*browser_evaluate"}, Reason: "it runs a script in a browser"},
		{Name: "wallet_signing", Tools: []string{"wallet_sign*"}, Reason: "it signs with the wallet"},
		{Name: "transfer", Tools: []string{"wallet_transfer*", "*transfer_sol", "*transfer_token", "*execute_swap"}, Above: new(SOL / 10), Reason: "it may transfer more than 0.1 SOL"},
		{Name: "task_reward", Tools: []string{"agenc_create_task", "agenc_submit_graph"}, Above: new(SOL), Reason: "its reward may be more than 1 SOL"},
		{Name: "agent_registration", Tools: []string{"agenc_register_agent"}, Reason: "it registers an agent, with a stake"},
	}
}

func desktopApprovals() []ApprovalRule {
	return []ApprovalRule{
		{Name: "desktop_click", Tools: []string{"desktop_mouse_click", "desktop_mouse_drag"}, Reason: "it clicks on the desktop"},
		{Name: "desktop_typing", Tools: []string{"desktop_keyboard_*"}, Reason: "it types on the desktop"},
		{Name: "desktop_script", Tools: []string{"desktop_bash", "applescript", "jxa"}, Reason: "it runs an automation script"},
	}
}

func compileApprovals(a Approvals) (rules []approvalRule) {
	all := a.Rules
	if !a.NoDefaults {
		all = slices.Concat(all, defaultApprovals())
	}
	if a.Desktop {
		all = slices.Concat(all, desktopApprovals())
	}
	for i, r := range all {
		if len(r.Roles) == 0 {
			r.Roles = a.Roles
		}
		for _, pattern := range r.Tools {
			id := rulePrefix + r.Name
			switch {
			case i >= len(a.Rules):
				id = rulePrefix + "default:" + r.Name
			case r.Name == "":
				id = rulePrefix + "review:" + pattern + r.terms()
			}
			rules = append(rules, approvalRule{r, pattern, id})
		}
	}
	return rules
}

// terms keeps apart unnamed rules for one tool, so that "always" for one does not answer another.
func (r ApprovalRule) terms() string {
	if r.Above == nil && len(r.Arguments)+len(r.Roles) == 0 {
		return ""
	}
	above := ""
	if r.Above != nil {
		above = strconv.FormatUint(uint64(*r.Above), 10)
	}
	return "#" + seal.Digest("", fmt.Appendf(nil, "%q %q %q %q", above, r.Amount, r.Arguments, r.Roles))[:8]
}

func (b *rulebook) approvalFor(s *subject) *approvalRule {
	for i := range b.approvals {
		if r := &b.approvals[i]; glob.Match(r.tool, s.Name) && r.coversAmount(s) && r.coversArguments(s.input) {
			return r
		}
	}
	return nil
}

func (r *approvalRule) coversAmount(s *subject) bool {
	switch {
	case r.Above == nil:
		return true
	case r.Amount == "":
		return s.Lamports == 0 || s.Lamports > uint64(*r.Above) // a tool that declares none has not said how much
	}
	var amounts argument
	amounts.find(s.input, r.Amount)
	left := uint64(*r.Above)
	for _, text := range amounts.texts {
		n, err := strconv.ParseUint(text, 10, 64)
		if err != nil || n > left {
			return true
		}
		left -= n
	}
	return amounts.missing || len(amounts.texts) == 0
}

func (r *approvalRule) coversArguments(arguments json.RawMessage) bool {
	for path, pattern := range r.Arguments {
		var values argument
		values.find(arguments, path)
		if !slices.ContainsFunc(values.texts, func(text string) bool { return glob.Match(pattern, text) }) {
			return false
		}
	}
	return true
}

func (r *approvalRule) ask(name string) *tool.Ask {
	reason := name + " needs approval"
	if r.Reason != "" {
		reason += ": " + r.Reason
	}
	return &tool.Ask{Rule: r.id, Reason: reason, Roles: r.Roles, Expiry: r.ExpireAfter}
}

// review returns what must be asked about a call, or why asking is of no use. It has no effects.
func (e *enforcer) review(ctx context.Context, b *rulebook, s *subject, grants []tool.Grant) (ask *tool.Ask, found violations, err error) {
	rule := b.approvalFor(s)
	granted := false
	// A process without this policy, on the same Store, takes anybody's answer. So each is checked again.
	for _, g := range grants {
		terms := ApprovalRule{Roles: b.Approvals.Roles}
		if rule != nil && g.Rule == rule.id {
			terms, granted = rule.ApprovalRule, true
		} else if g.Rule != "tool:"+s.Name {
			continue
		}
		if err := mayAnswer(g.By, s.Caller, terms); err != nil {
			found.add(action.ApprovalDenied, "it was approved by somebody who may not")
		}
	}
	if rule == nil || granted || found != nil {
		return nil, found, nil
	}
	_, blocked, err := txn.Get[Block](ctx, e.store, e.keys.blocks.Key(s.Tenant, s.Session, rule.id))
	switch {
	case err != nil:
		return nil, nil, undecided(err)
	case blocked:
		found.add(action.ApprovalDenied, "a person has refused such a call in this session, and is not asked again")
		return nil, found, nil
	}
	return rule.ask(s.Name), nil, nil
}

func (e *enforcer) askApproval(ctx context.Context, attempt tool.Attempt) error {
	b := e.book.Load()
	s := b.subjectOf(attempt)
	switch ask, found, err := e.review(ctx, b, s, attempt.Grants); {
	case found != nil:
		return e.deny(ctx, b, s, found)
	case ask != nil:
		return cmp.Or(e.checkRecording(ctx), error(ask))
	default:
		return err
	}
}

// checkArguments refuses a rule about an argument that its tool cannot have, since such a rule would never ask.
func (e *enforcer) checkArguments(r approvalRule) error {
	entry, found := e.tools.Lookup(r.tool)
	var schema struct {
		Properties           map[string]json.RawMessage
		AdditionalProperties json.RawMessage
	}
	if !found || json.Unmarshal(entry.Shape.Schema(), &schema) != nil || string(schema.AdditionalProperties) != "false" {
		return nil
	}
	known := slices.Sorted(maps.Keys(schema.Properties))
	for _, path := range append(slices.Sorted(maps.Keys(r.Arguments)), r.Amount) {
		name, _, _ := strings.Cut(path, ".")
		if path != "" && !slices.ContainsFunc(known, func(k string) bool { return strings.EqualFold(k, name) || strings.EqualFold(k, path) }) {
			return fmt.Errorf("approvals.rules: the tool %s has no argument %q: it has %s", r.tool, name, strings.Join(known, ", "))
		}
	}
	return nil
}
