// Package remotejob is a family of handles: jobs that another service runs.
// A handle follows its job by polling a URL, by callbacks, or both.
//
//	builder.Use(handles.New(remotejob.Family(remotejob.Callbacks("https://agent.example.com"))))
//
// The agent's gateway serves the callbacks. Without one, mount [Jobs] at [Path].
package remotejob

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/internal/checked"
	"github.com/agenc-go/agenc/tools/internal/netguard"
)

const (
	name        = "remote_job"
	requestTime = 30 * time.Second
)

// Option changes a rule or a limit.
type Option func(*Jobs)

// AllowHosts limits the hosts that are polled. Entries are written as for the web tools.
func AllowHosts(hosts ...string) Option {
	return func(j *Jobs) { j.rules.Allow = append(j.rules.Allow, hosts...) }
}

// DenyHosts keeps requests from hosts, whatever else allows them.
func DenyHosts(hosts ...string) Option {
	return func(j *Jobs) { j.rules.Deny = append(j.rules.Deny, hosts...) }
}

// AllowPrivate lets requests reach hosts although their address is not public.
func AllowPrivate(hosts ...string) Option {
	return func(j *Jobs) { j.rules.Private = append(j.rules.Private, hosts...) }
}

// Callbacks gives each job a callback URL and a token. origin, such as
// "https://agent.example.com", is that of the agent's gateway, or of a server on which [Jobs] is mounted at [Path].
func Callbacks(origin string) Option {
	return func(j *Jobs) { j.origin = strings.TrimRight(strings.TrimSpace(origin), "/") }
}

// PollEvery is the time between two polls while a call waits. The default is 2 s.
func PollEvery(d time.Duration) Option { return func(j *Jobs) { j.poll = d } }

// Jobs is a [handles.Family] for one agent, and the [http.Handler] of its callbacks.
type Jobs struct {
	rules  netguard.Rules
	guard  *netguard.Guard
	origin string
	poll   time.Duration
	book   module.Live[handles.Book[job]]
}

// Family offers remote_job_start, which needs approval unless the agent allows it.
func Family(options ...Option) *Jobs {
	j := &Jobs{poll: 2 * time.Second}
	for _, option := range options {
		option(j)
	}
	j.guard = netguard.New(j.rules)
	return j
}

// Validate reports bad options.
func (j *Jobs) Validate() error {
	err := errors.Join(j.guard.Err(), checked.Positive("remotejob.PollEvery", j.poll))
	if origin, bad := url.Parse(j.origin); j.origin != "" && (bad != nil || origin.Host == "") {
		err = errors.Join(err, fmt.Errorf("remotejob.Callbacks is %q: give a URL such as https://agent.example.com", j.origin))
	}
	return err
}

type job struct {
	StatusURL string     `json:"status_url,omitempty"`
	CancelURL string     `json:"cancel_url,omitempty"`
	Token     string     `json:"token,omitempty"`
	Events    []string   `json:"events,omitempty"` // digests of the latest ids
	Messages  []string   `json:"messages,omitempty"`
	Artifacts []artifact `json:"artifacts,omitempty"`
}

type handle = handles.Handle[job]

// Open implements [handles.Family].
func (j *Jobs) Open(_ context.Context, k *handles.Keeper) ([]tool.Tool, error) {
	book := handles.Keep(k, handles.Kind[job]{
		Name: name, Poll: j.poll, Refresh: j.refresh, Stop: j.cancel, Describe: j.describe,
		Logs: func(_ context.Context, h *handle, _ int) (string, error) {
			return strings.Join(h.Data.Messages, "\n"), nil
		},
	})
	if err := j.book.Begin(k.Host(), book); err != nil {
		return nil, err
	}
	if j.origin != "" {
		if err := gateway.Webhooks.Add(k.Host(), j.webhook()); err != nil {
			return nil, err
		}
	}
	start := func(ctx context.Context, in startInput) (handles.Status, error) {
		if _, err := j.footprint(in); err != nil {
			return handles.Status{}, handles.Errorf(handles.Invalid, "%v", err)
		}
		return book.Start(ctx, in.Request, job{StatusURL: in.StatusURL, CancelURL: in.CancelURL}, j.launch)
	}
	description := "Follow a job that another service runs. It does not submit the job."
	if j.origin != "" {
		description += " Give the service the callback URL and token that it returns."
	}
	return []tool.Tool{
		handles.NewTool(name, "remote_job_start", description, start).Class(tool.Destructive).NeedsApproval().Idempotent().Touches(j.footprint),
	}, nil
}

type startInput struct {
	StatusURL string `json:"statusUrl,omitempty" jsonschema:"answers a GET with the job's state"`
	CancelURL string `json:"cancelUrl,omitempty" jsonschema:"optional, cancels the job on a POST"`
	handles.Request
}

func (j *Jobs) footprint(in startInput) (footprint tool.Footprint, err error) {
	if in.StatusURL == "" && j.origin == "" {
		return footprint, errors.New("give a statusUrl: this agent takes no callbacks")
	}
	for _, raw := range []string{in.StatusURL, in.CancelURL} {
		if raw == "" {
			continue
		}
		target, err := j.guard.Parse(raw)
		if err != nil {
			return footprint, err
		}
		footprint.Hosts = slices.Compact(append(footprint.Hosts, netguard.Host(target)))
	}
	return footprint, nil
}

func (j *Jobs) launch(_ context.Context, h *handle) error {
	if h.State = handles.Pending; j.origin != "" {
		h.Data.Token = rand.Text()
	}
	return nil
}

type detail struct {
	CallbackURL   string     `json:"callbackUrl,omitempty"`
	CallbackToken string     `json:"callbackToken,omitempty"`
	Message       string     `json:"message,omitempty"`
	Artifacts     []artifact `json:"artifacts,omitempty"`
}

func (j *Jobs) describe(h *handle) any {
	d := detail{Artifacts: h.Data.Artifacts}
	if h.State == handles.Pending && h.Data.Token != "" {
		d.CallbackURL, d.CallbackToken = j.origin+Path+h.ID, h.Data.Token
	}
	if n := len(h.Data.Messages); n > 0 {
		d.Message = h.Data.Messages[n-1]
	}
	return d
}

// inCall is false while a session is forgotten. No request is sent then, since no gate has passed it.
func inCall(ctx context.Context) bool { return tool.CallFrom(ctx).Key != "" }

func (j *Jobs) refresh(ctx context.Context, h *handle) error {
	if h.Data.StatusURL == "" || !inCall(ctx) {
		return nil
	}
	body, err := j.send(ctx, http.MethodGet, h.Data.StatusURL)
	if err != nil {
		return err
	}
	r, err := parseReport(body)
	if err != nil {
		return fmt.Errorf("the answer from statusUrl: %w", err)
	}
	r.applyTo(h)
	return nil
}

func (j *Jobs) cancel(ctx context.Context, h *handle) error {
	if h.Data.CancelURL == "" || !inCall(ctx) {
		h.State, h.Reason = handles.Cancelled, "it is no longer followed, but the service has not been told"
		return nil
	}
	_, err := j.send(ctx, http.MethodPost, h.Data.CancelURL)
	if refusal, ok := errors.AsType[refused](err); ok && !refusal.passing() {
		h.State, h.Reason = handles.Failed, "it is no longer followed, and may still run: at cancelUrl, "+refusal.Error()
		return nil
	}
	if err == nil {
		h.State = handles.Cancelled
	}
	return err
}

// refused is the status of an answer that is no success.
type refused int

func (r refused) Error() string { return fmt.Sprintf("the service answered with status %d", int(r)) }

func (r refused) passing() bool {
	return r == http.StatusTooManyRequests || r >= http.StatusInternalServerError
}

func (r refused) Is(target error) bool { return target == tool.ErrTransient && r.passing() }

func (j *Jobs) send(ctx context.Context, method, raw string) ([]byte, error) {
	target, err := j.guard.Parse(raw)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, requestTime)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, target.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := j.guard.Client(5).Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return nil, refused(response.StatusCode)
	}
	return io.ReadAll(io.LimitReader(response.Body, maxReport+1))
}
