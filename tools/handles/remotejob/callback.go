package remotejob

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/tools/handles"
)

// Path is where [Jobs] is mounted. A handle's id follows it.
const Path = "/webhooks/remote-job/"

const maxEvents = 64

// webhook has the agent's gateway, if it has one, serve [Path].
func (j *Jobs) webhook() gateway.Webhook {
	return gateway.Webhook{Method: http.MethodPost, Path: "/remote-job/:id", Handle: func(_ context.Context, w http.ResponseWriter, r *http.Request, _ []byte) error {
		j.ServeHTTP(w, r)
		return nil
	}}
}

// ServeHTTP takes a report that carries its job's bearer token. The answer is
// 204 once it is stored, and also for a repeated event or a job that has ended.
func (j *Jobs) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	switch status, text := j.receive(request); status {
	case http.StatusNoContent:
		w.WriteHeader(status)
	case http.StatusMethodNotAllowed:
		w.Header().Set("Allow", http.MethodPost)
		fallthrough
	default:
		http.Error(w, text, status)
	}
}

func (j *Jobs) receive(request *http.Request) (status int, text string) {
	book, err := j.book.Get(name)
	switch {
	case request.Method != http.MethodPost:
		return http.StatusMethodNotAllowed, "send a POST"
	case err != nil:
		return http.StatusServiceUnavailable, "the agent is not running"
	}
	body, err := io.ReadAll(io.LimitReader(request.Body, maxReport+1))
	r, bad := parseReport(body)
	if err = errors.Join(err, bad); len(body) > maxReport {
		return http.StatusRequestEntityTooLarge, "the body: " + err.Error()
	} else if err != nil {
		return http.StatusBadRequest, "the body: " + err.Error()
	}

	scheme, token, _ := strings.Cut(request.Header.Get("Authorization"), " ")
	authorized := false
	err = book.Deliver(request.Context(), path.Base(request.URL.Path), func(_ context.Context, h *handle) error {
		authorized = strings.EqualFold(scheme, "Bearer") && h.Data.Token != "" && subtle.ConstantTimeCompare([]byte(token), []byte(h.Data.Token)) == 1
		if authorized && h.State.Live() && isNew(&h.Data, r) {
			r.applyTo(h)
		}
		return nil
	})
	switch known, ok := errors.AsType[*handles.Error](err); {
	case ok && (known.Code == handles.NotFound || known.Code == handles.Invalid):
		return http.StatusNotFound, "there is no such job"
	case err != nil:
		return http.StatusServiceUnavailable, "the report could not be stored"
	case !authorized:
		return http.StatusUnauthorized, "send the job's token as a bearer token"
	}
	return http.StatusNoContent, ""
}

// isNew notes the event's id. A report without one is always new.
func isNew(d *job, r report) bool {
	id := strings.Trim(string(r.EventID), `"`)
	if id == "" || id == "null" {
		return true
	}
	digest := fmt.Sprintf("%.12x", sha256.Sum256([]byte(id)))
	if slices.Contains(d.Events, digest) {
		return false
	}
	d.Events = latest(append(d.Events, digest), maxEvents)
	return true
}
