package policy_test

import (
	"net/url"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/action"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/policy"
	"github.com/agenc-go/agenc/policy/audit"
)

const token = "token-for-the-tests"

var (
	crm    = policy.Credential{Name: "crm", Env: "POLICY_TEST_TOKEN", Domains: []string{"*.CRM.test"}}
	bearer = []tool.Header{{Name: "Authorization", Value: "Bearer " + token}}
)

// authorize only asks: nothing is sent.
func (a *agent) authorize(scope identity.Scope, name, target string) ([]tool.Header, error) {
	u, err := url.Parse(target)
	require.NoError(a.t, err)
	return provided(a, tool.EgressToken).Authorize(a.ctx, tool.Call{Scope: scope, Tool: name}, u)
}

func TestWhoGetsACredential(t *testing.T) {
	t.Setenv(crm.Env, token+"\n")
	a := start(t, policy.Config{Tenants: map[string]policy.Rules{"other": {CredentialAllowList: []string{}}}}, crm, policy.DenyHosts("bad.crm.test"))
	assert.Equal(t, secret.Mask, a.host.Secrets().Redact(token), "even before it is used")
	for _, c := range []struct {
		scope        identity.Scope
		tool, target string
		want         []tool.Header
		code         []action.Code
	}{
		{acme, "http_get", "https://api.crm.test:8443/x", bearer, nil},
		{acme, "http_get", "https://api.crm.test.example.test/", nil, nil},
		{acme, "http_get", "https://api.crm.test@example.test/", nil, nil},
		{acme, "lookup", "https://api.crm.test/", nil, nil},
		{other, "http_get", "https://api.crm.test/", nil, nil},
		{acme, "http_get", "http://api.crm.test/", nil, []action.Code{action.CredentialDenied}},
		{acme, "http_get", "https://bad.crm.test/", nil, []action.Code{action.NetworkDenied}},
	} {
		headers, err := a.authorize(c.scope, c.tool, c.target)
		assert.Equal(t, c.want, headers, c.target)
		assert.Equal(t, c.code, codes(t, err), c.target)
	}
}

func TestACredentialRaisesTheClass(t *testing.T) {
	t.Setenv(crm.Env, token)
	a := start(t, crm, policy.Production())
	risky := []action.Code{action.RiskExceeded}
	assert.NoError(t, a.run(a.attempt(acme, "http_get", `{"hosts":["a.test"]}`)))
	assert.Equal(t, risky, codes(t, a.run(a.attempt(acme, "http_get", `{"hosts":["api.crm.test"]}`))))
	assert.Equal(t, risky, codes(t, second(a.authorize(acme, "http_get", "https://api.crm.test"))), "after a redirect too")
	assert.ErrorContains(t, second(a.authorize(acme, "http_get", "http://a.test")), "only HTTPS")
}

func TestAnUnusableSecretIsNamed(t *testing.T) {
	for _, value := range []string{"", "short", "one line\nand another"} {
		t.Setenv(crm.Env, value)
		a := start(t, crm)
		assert.ErrorContains(t, second(a.authorize(acme, "http_get", "https://api.crm.test")), crm.Env)
		warnings, err := a.Check(a.ctx)
		require.NoError(t, err)
		assert.Contains(t, warnings[0], crm.Env)
	}
}

func TestHowLeasesEnd(t *testing.T) {
	t.Setenv(crm.Env, token)
	synctest.Test(t, func(t *testing.T) {
		s, session := newStore(t), run.Session{Tenant: "acme", Name: "s1"}
		a, replica := startOn(t, s, crm), startOn(t, s, crm)
		use := func() error { return second(a.authorize(acme, "http_get", "https://api.crm.test")) }
		leases := func() []policy.Lease {
			leases, err := replica.Leases(a.ctx, admin, "acme")
			require.NoError(t, err)
			return leases
		}
		require.NoError(t, use())
		require.NoError(t, use())
		assert.Len(t, leases(), 1)
		assert.Len(t, a.records(audit.CredentialIssued), 1)
		time.Sleep(5 * time.Minute)
		assert.Empty(t, leases())

		require.NoError(t, use())
		run.SessionEnd.Notify(a.ctx, a.host.Hooks(), run.Transcript{Scope: acme})
		assert.Empty(t, leases())

		require.NoError(t, replica.Revoke(a.ctx, admin, session, "*"))
		time.Sleep(time.Hour)
		run.SessionEnd.Notify(a.ctx, a.host.Hooks(), run.Transcript{Scope: acme})
		assert.ErrorContains(t, use(), "revoked")
		require.NoError(t, replica.Restore(a.ctx, admin, session, "crm"))

		require.NoError(t, use())
		a.stop()
		assert.Empty(t, leases())
		assert.Len(t, replica.records(audit.CredentialRevoked), 3)
		assert.NotContains(t, replica.export(), token)
	})
}
