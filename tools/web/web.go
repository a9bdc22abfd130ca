// Package web gives an agent HTTP requests, page reading without a browser, and web search.
//
//	builder.Tools(web.Tools(web.AllowHosts("*.example.com"))...).Tools(web.Search(web.Brave{Key: key}))
//
// [Tools] reach every public host unless [AllowHosts] names some, and no private
// address unless [AllowPrivate] lists it. The check is on the address that is dialled, at every redirect.
package web

import (
	"errors"
	"net/http"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/checked"
	"github.com/agenc-go/agenc/tools/internal/netguard"
)

const (
	family         = "web"
	defaultTimeout = 30 * time.Second
)

// Option changes a rule or a limit of [Tools].
type Option func(*fetcher)

// AllowHosts limits the tools to hosts. An entry is a name ("example.com"), its
// subdomains ("*.example.com") or an address, each with an optional port, or a
// range ("10.0.0.0/8").
func AllowHosts(hosts ...string) Option {
	return func(f *fetcher) { f.rules.Allow = append(f.rules.Allow, hosts...) }
}

// DenyHosts keeps the tools from hosts, whatever else allows them.
func DenyHosts(hosts ...string) Option {
	return func(f *fetcher) { f.rules.Deny = append(f.rules.Deny, hosts...) }
}

// AllowPrivate lets the tools reach hosts although their address is not public, such as "localhost:8080".
func AllowPrivate(hosts ...string) Option {
	return func(f *fetcher) { f.rules.Private = append(f.rules.Private, hosts...) }
}

// Methods limits the HTTP methods. The default is GET, HEAD, POST, PUT, PATCH, DELETE and OPTIONS.
func Methods(methods ...string) Option {
	return func(f *fetcher) { f.methods = strings.Fields(strings.ToUpper(strings.Join(methods, " "))) }
}

// Timeout limits the time of one call, redirects included. The default is 30 seconds.
func Timeout(d time.Duration) Option { return func(f *fetcher) { f.timeout = d } }

// MaxBytes limits what is read of a response, after decompression. The default is 1 MiB.
func MaxBytes(n int64) Option { return func(f *fetcher) { f.maxBytes = n } }

// MaxRedirects limits the redirects that a call follows. The default is 5; with 0, the redirect is the result.
func MaxRedirects(n int) Option { return func(f *fetcher) { f.maxRedirects = max(n, 0) } }

// Tools returns http_get, http_post, http_fetch, browse, extract_links and
// html_to_markdown. They reach only public addresses, unless [AllowPrivate]
// lists others. http_post and http_fetch need approval unless the agent allows them.
func Tools(options ...Option) []tool.Tool {
	f := &fetcher{
		methods: []string{"GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"},
		timeout: defaultTimeout, maxBytes: 1 << 20, maxRedirects: 5,
	}
	for _, option := range options {
		option(f)
	}
	f.guard = netguard.New(f.rules)
	f.client = f.guard.Client(f.maxRedirects)
	return []tool.Tool{
		offer(f, tool.New("http_get", "Send an HTTP GET request. To read a web page, use browse.", exchange[getInput](f)).ReadOnly()),
		offer(f, tool.New("http_post", "Send an HTTP POST request.", exchange[postInput](f)).Class(tool.Destructive).NeedsApproval()),
		offer(f, tool.New("http_fetch", "Send an HTTP request with any method.", exchange[request](f)).Class(tool.Destructive).NeedsApproval()),
		offer(f, tool.New("browse", "Read the text of a web page. Its scripts do not run.", f.read(asText)).ReadOnly()),
		offer(f, tool.New("extract_links", "List the links of a web page.", f.read(asLinks)).ReadOnly()),
		offer(f, tool.New("html_to_markdown", "Read a web page as Markdown, with its links and tables.", f.read(asMarkdown)).ReadOnly()),
	}
}

// fetcher is what the tools share.
type fetcher struct {
	rules        netguard.Rules
	methods      []string
	timeout      time.Duration
	maxBytes     int64
	maxRedirects int
	guard        *netguard.Guard
	client       *http.Client
}

func offer[In input](f *fetcher, t tool.Func[In]) tool.Tool {
	t = t.Family(family).Timeout(f.timeout).Touches(func(in In) (tool.Footprint, error) {
		target, err := f.check(in.request())
		if err != nil {
			return tool.Footprint{}, err
		}
		return tool.Footprint{Hosts: []string{netguard.Host(target)}}, nil
	})
	return checked.Tool(t, func() error {
		return errors.Join(f.guard.Err(), checked.Positive("web.Timeout", f.timeout), checked.Positive("web.MaxBytes", f.maxBytes))
	})
}
