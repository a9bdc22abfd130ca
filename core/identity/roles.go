package identity

import "slices"

// The roles of operators. Each includes those before it.
const (
	RoleRead        = "read"        // see others' sessions, traces, status and settings
	RoleInvestigate = "investigate" // annotate
	RoleExecute     = "execute"     // act in others' sessions, answer their approvals, run jobs
	RoleAdmin       = "admin"       // change settings
)

// Holds reports whether c has role, or an operator's role that includes it.
func (c Caller) Holds(role string) bool {
	ladder := []string{RoleRead, RoleInvestigate, RoleExecute, RoleAdmin}
	if i := slices.Index(ladder, role); i >= 0 {
		return slices.ContainsFunc(ladder[i:], c.has)
	}
	return role != "" && c.has(role)
}

// Operates reports whether a caller of a tenant may use role on the agent as a
// whole, whose settings, logs and jobs are no customer's: only the default tenant's may.
func Operates(tenant string, c Caller, role string) bool {
	return tenant == DefaultTenant && c.Holds(role)
}

func (c Caller) has(role string) bool { return slices.Contains(c.Roles, role) }
