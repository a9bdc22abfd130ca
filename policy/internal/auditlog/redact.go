package auditlog

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/policy/internal/seal"
)

// maxText bounds each field of a record, in bytes.
const maxText = 1024

// Redaction is what is taken out of an entry before it is hashed.
type Redaction struct {
	Secrets  *secret.Set
	Actors   bool // are replaced by pseudonyms
	Fields   []string
	Patterns []*regexp.Regexp
}

// Fields lists the fields that can be redacted.
func Fields() []string { return slices.Sorted(maps.Keys(new(Entry).texts())) }

// texts returns the fields of e that hold what somebody chose.
func (e *Entry) texts() map[string][]*string {
	p := &e.Payload
	p.Roles = slices.Clone(p.Roles)
	roles := make([]*string, len(p.Roles))
	for i := range roles {
		roles[i] = &p.Roles[i]
	}
	return map[string][]*string{
		"actor": {&e.Actor}, "subject": {&e.Subject},
		"tenant": {&e.Scope.Tenant}, "project": {&e.Scope.Project}, "session": {&e.Scope.Session}, "run": {&e.Scope.Run},
		"key": {&p.Key}, "rule": {&p.Rule}, "reason": {&p.Reason}, "channel": {&p.Channel}, "roles": roles,
	}
}

func (r Redaction) apply(e Entry, key secret.Value) Entry {
	if r.Actors && e.Actor != "" {
		e.Actor = "actor:" + seal.Digest(key, []byte(e.Actor))[:16]
	}
	for field, texts := range e.texts() {
		for _, text := range texts {
			if *text != "" && slices.Contains(r.Fields, field) {
				*text = secret.Mask
			}
			*text = r.Secrets.Redact(*text)
			for _, pattern := range r.Patterns {
				*text = pattern.ReplaceAllLiteralString(*text, secret.Mask)
			}
			*text = strings.ToValidUTF8((*text)[:min(len(*text), maxText)], "\uFFFD")
		}
	}
	return e
}
