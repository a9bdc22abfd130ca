package monetization

import (
	"context"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/skills"
)

const textTool = "load_skill"

func (b *books) access(ctx context.Context, tenant, skill string) error {
	s, err := b.subscription(ctx, tenant, skill)
	if err == nil && s.State == Expired {
		return fmt.Errorf("%w to the skill %s: %s begins one", ErrNoAccess, s.Skill, subscribeTool)
	}
	return err
}

// plan finds a skill's name in whatever case, as [skills.Catalogue.Find] does.
func (b *books) plan(skill string) (name string, _ Plan, _ error) {
	for name, p := range b.cfg.Plans {
		if strings.EqualFold(name, strings.TrimSpace(skill)) {
			return name, p, nil
		}
	}
	return "", Plan{}, fmt.Errorf("%w for %q: there are plans for %s", ErrNoPlan, skill, strings.Join(b.cfg.skills(), ", "))
}

// skillsOf returns the skills that a tool belongs to.
func (b *books) skillsOf(name string) (found []string) {
	if name == subscribeTool || name == cancelTool || name == listTool {
		return nil
	}
	for skill, p := range b.cfg.Plans {
		if matchesAny(p.Tools, name) || p.Tools == nil && strings.HasPrefix(name, skill+"_") {
			found = append(found, skill)
		}
	}
	return found
}

func (b *books) admitCall(ctx context.Context, a tool.Attempt) error {
	for _, skill := range b.skillsOf(a.Tool) {
		if !matchesAny(b.cfg.Plans[skill].Free, a.Tool) {
			if err := b.access(ctx, a.Tenant, skill); err != nil {
				return err
			}
		}
	}
	return nil
}

func (b *books) admitText(ctx context.Context, use skills.Use) error {
	if _, p, err := b.plan(use.Skill); err == nil && !matchesAny(p.Free, textTool) {
		return b.access(ctx, use.Tenant, use.Skill)
	}
	return nil
}
