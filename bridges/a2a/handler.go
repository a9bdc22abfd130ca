package a2a

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"

	sdk "github.com/a2aproject/a2a-go/v2/a2a"

	"github.com/agenc-go/agenc/bridges/internal/serve"
	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/run"
	"github.com/agenc-go/agenc/core/store"
)

const defaultPage, largestPage, mostSifted = 50, 100, 1000

// handler answers one login from the journal. The SDK's own would keep a second copy of each task.
type handler struct {
	serve.Agent
	store store.Store
	by    gateway.Login
}

// explain returns an error of the protocol's.
func (h handler) explain(ctx context.Context, err error) error {
	if _, ours := errors.AsType[*sdk.Error](err); ours || err == nil {
		return err
	}
	status, text := h.Explain(ctx, err)
	kinds := map[int]error{http.StatusNotFound: sdk.ErrTaskNotFound, http.StatusBadRequest: sdk.ErrInvalidParams, http.StatusForbidden: sdk.ErrUnauthorized}
	return sdk.NewError(cmp.Or(kinds[status], sdk.ErrInternalError), text)
}

// find looks the same for another's task as for none.
func (h handler) find(ctx context.Context, id sdk.TaskID) (task, error) {
	info, err := h.Engine.Run(ctx, h.by.Tenant, string(id))
	if _, own := h.NameOf(h.by, info.Session); err == nil && (!own || !h.by.Owns(info.Owner)) || errors.Is(err, run.ErrNotFound) || errors.Is(err, run.ErrInvalid) {
		err = fmt.Errorf("the task %.100q: %w", id, run.ErrNotFound)
	}
	if err != nil {
		return task{}, err
	}
	return h.attach(ctx, info)
}

func (h handler) attach(ctx context.Context, info run.Info) (task, error) {
	r, err := h.Engine.Attach(ctx, run.Session{Tenant: h.by.Tenant, Name: info.Session}, info.ID)
	return task{h, r, info.Status}, err
}

func (h handler) GetTask(ctx context.Context, req *sdk.GetTaskRequest) (*sdk.Task, error) {
	t, err := h.find(ctx, req.ID)
	if err != nil {
		return nil, h.explain(ctx, err)
	}
	return t.snapshot(ctx)
}

func (h handler) CancelTask(ctx context.Context, req *sdk.CancelTaskRequest) (*sdk.Task, error) {
	t, err := h.find(ctx, req.ID)
	if err == nil && t.ended() {
		err = sdk.NewError(sdk.ErrTaskNotCancelable, "the task has ended")
	}
	if err == nil {
		err = t.Cancel(ctx)
	}
	if err != nil {
		return nil, h.explain(ctx, err)
	}
	return t.outcome(ctx)
}

// ListTasks gives the size of the page as the total, since the journal keeps no count.
func (h handler) ListTasks(ctx context.Context, req *sdk.ListTasksRequest) (*sdk.ListTasksResponse, error) {
	if req.PageSize < 0 || req.PageSize > largestPage {
		return nil, sdk.NewError(sdk.ErrInvalidParams, "a page has 1 to 100 tasks")
	}
	page, sifted, last := &sdk.ListTasksResponse{Tasks: []*sdk.Task{}, PageSize: cmp.Or(req.PageSize, defaultPage)}, 0, ""
	for info, err := range h.Engine.Runs(ctx, run.Query{Tenant: h.by.Tenant, Owner: h.by.Caller.ID, After: req.PageToken}) {
		if err != nil {
			return nil, h.explain(ctx, err)
		}
		if sifted++; len(page.Tasks) == page.PageSize || sifted > mostSifted {
			page.NextPageToken = last
			break
		}
		last = info.Cursor
		if name, own := h.NameOf(h.by, info.Session); !own || req.ContextID != "" && name != req.ContextID ||
			req.StatusTimestampAfter != nil && cmp.Or(info.Ended, info.Started).Before(*req.StatusTimestampAfter) {
			continue
		}
		found, err := h.GetTask(ctx, &sdk.GetTaskRequest{ID: sdk.TaskID(info.ID)})
		if err != nil {
			return nil, err
		}
		if !req.IncludeArtifacts {
			found.Artifacts = nil
		}
		if req.Status == "" || req.Status == found.Status.State {
			page.Tasks = append(page.Tasks, found)
		}
	}
	page.TotalSize = len(page.Tasks)
	return page, nil
}

func (h handler) SendMessage(ctx context.Context, req *sdk.SendMessageRequest) (sdk.SendMessageResult, error) {
	t, _, err := h.take(ctx, req)
	switch {
	case err != nil:
		return nil, h.explain(ctx, err)
	case req.Config != nil && req.Config.ReturnImmediately:
		return t.working(), nil
	}
	return t.outcome(ctx)
}

func (h handler) SendStreamingMessage(ctx context.Context, req *sdk.SendMessageRequest) iter.Seq2[sdk.Event, error] {
	t, after, err := h.take(ctx, req)
	if err != nil {
		return failure(h.explain(ctx, err))
	}
	return t.events(ctx, after)
}

func (h handler) SubscribeToTask(ctx context.Context, req *sdk.SubscribeToTaskRequest) iter.Seq2[sdk.Event, error] {
	t, err := h.find(ctx, req.ID)
	if err == nil && t.ended() {
		err = sdk.NewError(sdk.ErrUnsupportedOperation, "the task has ended: get it instead")
	}
	if err != nil {
		return failure(h.explain(ctx, err))
	}
	info, err := h.Engine.Session(ctx, t.Session())
	if err != nil {
		return failure(h.explain(ctx, err))
	}
	return t.events(ctx, info.Last)
}

func failure(err error) iter.Seq2[sdk.Event, error] {
	return func(yield func(sdk.Event, error) bool) { yield(nil, err) }
}

func (handler) GetTaskPushConfig(context.Context, *sdk.GetTaskPushConfigRequest) (*sdk.PushConfig, error) {
	return nil, sdk.ErrPushNotificationNotSupported
}

func (handler) ListTaskPushConfigs(context.Context, *sdk.ListTaskPushConfigRequest) (*sdk.ListTaskPushConfigResponse, error) {
	return nil, sdk.ErrPushNotificationNotSupported
}

func (handler) CreateTaskPushConfig(context.Context, *sdk.PushConfig) (*sdk.PushConfig, error) {
	return nil, sdk.ErrPushNotificationNotSupported
}

func (handler) DeleteTaskPushConfig(context.Context, *sdk.DeleteTaskPushConfigRequest) error {
	return sdk.ErrPushNotificationNotSupported
}

func (handler) GetExtendedAgentCard(context.Context, *sdk.GetExtendedAgentCardRequest) (*sdk.AgentCard, error) {
	return nil, sdk.ErrUnsupportedOperation
}
