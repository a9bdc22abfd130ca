// Package x gives an agent one account on X: it can post, like, repost, follow, search and read.
//
//	builder.Use(x.New(x.Config{ConsumerKey: key, ConsumerSecret: secret, AccessToken: token, AccessTokenSecret: tokenSecret}))
//
// Reading needs no approval, and writing does unless the agent allows it. It is tested against a stand-in, and not against X.
package x

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/netguard"
)

// Config is an app's keys and an account's OAuth 1.0a token, from X's developer console.
type Config struct {
	ConsumerKey       secret.Value `json:"consumerKey,omitempty"`
	ConsumerSecret    secret.Value `json:"consumerSecret,omitempty"`
	AccessToken       secret.Value `json:"accessToken,omitempty"`
	AccessTokenSecret secret.Value `json:"accessTokenSecret,omitempty"`
	// BaseURL replaces "https://api.x.com".
	BaseURL string `json:"baseURL,omitempty"`
}

// Validate reports a BaseURL that cannot be used.
func (c Config) Validate() error {
	if _, _, err := netguard.Service(c.address()); err != nil {
		return fmt.Errorf("baseURL: %w", err)
	}
	return nil
}

func (c Config) address() string { return cmp.Or(c.BaseURL, "https://api.x.com") }

func (c Config) missing() (names []string) {
	for name, value := range map[string]secret.Value{
		"consumer key": c.ConsumerKey, "consumer secret": c.ConsumerSecret,
		"access token": c.AccessToken, "access token secret": c.AccessTokenSecret,
	} {
		if value == "" {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// New returns the module that offers the x_ tools if all four credentials are set. Otherwise the
// agent's health says which are missing. Tools that write need approval unless
// the agent allows them, and are never retried.
func New(c Config) module.Module {
	for _, value := range []*secret.Value{&c.ConsumerKey, &c.ConsumerSecret, &c.AccessToken, &c.AccessTokenSecret} {
		*value = secret.Value(strings.TrimSpace(string(*value)))
	}
	return xModule{c}
}

type xModule struct{ config Config }

func (m xModule) Manifest() module.Manifest {
	return module.Manifest{Name: "x", Requires: []module.Key{tool.RegistryToken}, Config: m.config}
}

func (m xModule) Register(_ context.Context, host module.Host) error {
	c := m.config
	host.Secrets().Add(c.ConsumerKey, c.ConsumerSecret, c.AccessToken, c.AccessTokenSecret)
	if len(c.missing()) > 0 {
		return nil
	}
	a, err := connect(c)
	if err != nil {
		return err
	}
	return tool.Offer(host, a.tools()...)
}

func (m xModule) Check(context.Context) ([]string, error) {
	if missing := m.config.missing(); len(missing) > 0 {
		return []string{"the X tools are not offered: set the " + strings.Join(missing, ", ")}, nil
	}
	return nil, nil
}

func (a *account) tools() []tool.Tool {
	return []tool.Tool{
		writer(a, "x_post", "Publish a post on X, of at most 280 characters.", tool.Destructive, a.post),
		writer(a, "x_delete_tweet", "Delete a post of your own.", tool.Destructive, a.deletePost),
		writer(a, "x_like", "Like a post.", tool.Reversible, a.mark("likes")),
		writer(a, "x_unlike", "Take back a like.", tool.Reversible, a.unmark("likes")),
		writer(a, "x_retweet", "Repost a post.", tool.Reversible, a.mark("retweets")),
		writer(a, "x_unretweet", "Take back a repost.", tool.Reversible, a.unmark("retweets")),
		writer(a, "x_follow", "Follow a user.", tool.Reversible, a.follow),
		writer(a, "x_unfollow", "Stop following a user.", tool.Reversible, a.unfollow),
		writer(a, "x_update_profile", "Change your profile. What is left out stays as it is.", tool.Destructive, a.updateProfile),
		reader(a, "x_search", "Search the posts of the last seven days.", a.search),
		reader(a, "x_get_tweet", "Read one post.", a.getPost),
		reader(a, "x_get_user", "Read a user's profile.", a.getUser),
		reader(a, "x_get_user_tweets", "List a user's latest posts.", a.userPosts),
		reader(a, "x_get_me", "Read your own profile.", a.getMe),
		reader(a, "x_get_my_tweets", "List your own latest posts.", a.own("tweets")),
		reader(a, "x_mentions", "List the latest posts that mention you.", a.own("mentions")),
	}
}

func reader[In, Out any](a *account, name, description string, run func(context.Context, In) (Out, error)) tool.Func[In] {
	return tool.New(name, description, run).ReadOnly().Family("x").Timeout(timeout).
		Touches(func(in In) (tool.Footprint, error) {
			var err error
			if in, ok := any(in).(interface{ check() error }); ok {
				err = in.check() // before anybody is asked to approve it
			}
			return tool.Footprint{Hosts: []string{netguard.Host(a.base)}}, err
		})
}

func writer[In, Out any](a *account, name, description string, class tool.Class, run func(context.Context, In) (Out, error)) tool.Tool {
	return reader(a, name, description, run).Class(class).NeedsApproval()
}
