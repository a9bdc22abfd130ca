// Package container is two families of handles: containers from allowed images,
// which the model knows as sandboxes, and the jobs that run in them. Another
// module supplies the containers, such as that of package desktop/docker.
//
//	builder.Use(docker.New(docker.Config{}), handles.New(container.Family(container.Config{Images: images})))
package container

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/handles"
	"github.com/agenc-go/agenc/tools/internal/workdir"
)

const (
	pullTime = 10 * time.Minute
	group    = "handles"
)

// Config says which containers may run. Images is required.
type Config struct {
	// Images are those that the model may use, the default first. Each needs sh, mkdir, sleep, tail and a /tmp that anyone may write.
	Images []string
	// Workspace is the folder that a container may ask to have at /workspace. By default there is none.
	Workspace string
	// Network lets a container ask for the network.
	Network bool

	CPUs      float64       // by default 1
	MemoryMiB int           // by default 512
	StopGrace time.Duration // the time that a job gets to end; by default 5 s
}

// Family offers sandbox_start and sandbox_job_start, which need approval unless
// the agent allows them.
func Family(config Config) handles.Family {
	config.StopGrace = cmp.Or(config.StopGrace, 5*time.Second)
	return family{Config: config, workspace: workdir.New(config.Workspace)}
}

type family struct {
	Config
	workspace workdir.Dir
	keeper    *handles.Keeper
	boxes     *handles.Book[box]
	jobs      *handles.Book[job]
}

func (f family) Validate() (err error) {
	if len(f.Images) == 0 {
		err = errors.New("container.Config needs Images")
	}
	if f.CPUs < 0 || f.MemoryMiB < 0 || f.StopGrace < 0 {
		err = errors.Join(err, errors.New("container.Config has a negative limit: leave it at 0 for the default"))
	}
	if f.Workspace != "" {
		_, missing := f.workspace.Resolve()
		err = errors.Join(err, missing)
	}
	return err
}

// box is a container, which has its handle's id in its name.
type box struct {
	Image     string   `json:"image"`
	Workspace string   `json:"workspace"`
	Network   bool     `json:"network"`
	Jobs      []string `json:"jobs,omitempty"`
}

func (f family) Open(_ context.Context, k *handles.Keeper) ([]tool.Tool, error) {
	f.keeper = k
	f.boxes = handles.Keep(k, handles.Kind[box]{
		Name: "sandbox", Local: true, Poll: time.Second, Refresh: f.refresh, Stop: f.remove, Remove: f.remove,
		Describe: func(h *handles.Handle[box]) any { return h.Data },
	})
	f.jobs = handles.Keep(k, f.jobKind())
	return []tool.Tool{
		handles.NewTool("sandbox", "sandbox_start", "Start a container to run jobs in. Images: "+strings.Join(f.Images, ", ")+".", f.start).
			Class(tool.Privileged).NeedsApproval().Idempotent().Local().Timeout(pullTime).Touches(f.footprint),
		handles.NewTool("sandbox_job", "sandbox_job_start", "Run a command in a container, in the background.", f.startJob).
			Class(tool.Privileged).NeedsApproval().Idempotent().Local().Touches(f.jobFootprint),
	}, nil
}

type startInput struct {
	Image     string `json:"image,omitempty"`
	Workspace string `json:"workspace,omitempty" jsonschema:"how it sees the working folder: none (the default), readonly or readwrite"`
	Network   bool   `json:"network,omitempty"`
	handles.Request
}

func (f family) boxOf(in startInput) (box, error) {
	b := box{Image: cmp.Or(in.Image, f.Images[0]), Workspace: cmp.Or(in.Workspace, "none"), Network: in.Network}
	switch {
	case !slices.Contains(f.Images, b.Image):
		return b, handles.Errorf(handles.Invalid, "the image %.80q is not allowed, only %s", b.Image, strings.Join(f.Images, ", "))
	case !slices.Contains([]string{"none", "readonly", "readwrite"}, b.Workspace):
		return b, handles.Errorf(handles.Invalid, "workspace must be none, readonly or readwrite")
	case b.Workspace != "none" && f.Workspace == "":
		return b, handles.Errorf(handles.Invalid, "containers cannot have the working folder here: leave workspace out")
	case b.Network && !f.Network:
		return b, handles.Errorf(handles.Invalid, "containers cannot have the network here: leave network out")
	}
	return b, nil
}

func (f family) footprint(in startInput) (tool.Footprint, error) {
	footprint := tool.Footprint{Sandboxed: true}
	b, err := f.boxOf(in)
	if err != nil || b.Workspace == "none" {
		return footprint, err
	}
	dir, err := f.workspace.Resolve()
	if footprint.Reads = []string{dir}; b.Workspace == "readwrite" {
		footprint.Writes = footprint.Reads
	}
	return footprint, err
}

func (f family) start(ctx context.Context, in startInput) (handles.Status, error) {
	b, err := f.boxOf(in)
	if err != nil {
		return handles.Status{}, err
	}
	return f.boxes.Start(ctx, in.Request, b, f.launch)
}

func (f family) engine() (container.Engine, error) {
	engine, err := container.Token.Resolve(f.keeper.Host())
	if err != nil {
		return nil, handles.Errorf(handles.Unavailable, "sandboxes need a container engine: add the docker module: %v", err)
	}
	return engine, nil
}

func unavailable(err error) error {
	if errors.Is(err, container.ErrNoEngine) {
		return handles.Errorf(handles.Unavailable, "%v", err)
	}
	return err
}

// launch replaces a container that an interrupted launch has left: no job has run in it.
func (f family) launch(ctx context.Context, h *handles.Handle[box]) error {
	spec := container.Spec{
		Name: h.ID, Group: group, Image: h.Data.Image, Program: container.Idle(), Env: []string{"HOME=/tmp"},
		MemoryMiB: f.MemoryMiB, CPUs: f.CPUs, Network: h.Data.Network, ReadOnly: h.Data.Workspace == "readonly",
	}
	engine, err := f.engine()
	if err == nil && h.Data.Workspace != "none" {
		spec.Workspace, err = f.workspace.Resolve()
	}
	if err == nil {
		err = engine.Start(ctx, spec)
	}
	if err == nil {
		h.State = handles.Running
	}
	return unavailable(err)
}

func (f family) refresh(ctx context.Context, h *handles.Handle[box]) error {
	engine, err := f.engine()
	if err != nil {
		return err
	}
	running, err := engine.List(ctx, group)
	if err != nil || running[h.ID] {
		return unavailable(err)
	}
	h.State, h.Reason = handles.Failed, "the container is no longer running"
	return f.remove(ctx, h)
}

func (f family) remove(ctx context.Context, h *handles.Handle[box]) error {
	engine, err := f.engine()
	if err != nil {
		return err
	}
	return unavailable(engine.Remove(ctx, h.ID))
}
