// Package docker gives an agent the containers of a Docker engine, through the engine's API.
//
// Desktops, the command sandbox, sandbox handles and contained MCP servers all need it:
//
//	builder.Use(docker.New(docker.Config{}))
package docker

import (
	"context"
	"fmt"
	"strings"

	"github.com/containerd/errdefs"
	"github.com/moby/moby/client"

	"github.com/agenc-go/agenc/core/container"
	"github.com/agenc-go/agenc/core/module"
)

const (
	namePrefix = "agenc-"
	groupLabel = "agenc.group"
)

// Config says where the engine is.
type Config struct {
	// Host is such as unix:///run/user/1000/docker.sock. The default is DOCKER_HOST, and then the usual socket.
	Host string `json:"host"`
}

// New returns the module. It starts without an engine, and works whenever one answers.
func New(cfg Config) module.Module { return &driver{cfg: cfg} }

type driver struct {
	cfg  Config
	live module.Live[engine]
}

func (d *driver) Manifest() module.Manifest {
	return module.Manifest{Name: "docker", Provides: []module.Key{container.Token}, Config: d.cfg}
}

func (d *driver) Register(_ context.Context, host module.Host) error {
	options := []client.Opt{client.FromEnv}
	if d.cfg.Host != "" {
		options = append(options, client.WithHost(d.cfg.Host))
	}
	api, err := client.New(options...)
	if err != nil {
		return fmt.Errorf("docker.host must be like unix:///var/run/docker.sock: %w", err)
	}
	host.Defer(func() { api.Close() })
	e := &engine{api}
	if err := d.live.Begin(host, e); err != nil {
		return err
	}
	return container.Token.Provide(host, e)
}

// Check warns of an engine that does not answer.
func (d *driver) Check(ctx context.Context) ([]string, error) {
	e, err := d.live.Get("docker")
	if err != nil {
		return nil, err
	}
	if _, err := e.api.Ping(ctx, client.PingOptions{}); err != nil {
		return []string{e.explain(err).Error()}, nil
	}
	return nil, nil
}

type engine struct{ api *client.Client }

func (e *engine) explain(err error) error {
	if client.IsErrConnectionFailed(err) {
		return fmt.Errorf("%w at %s: start Docker, or set docker.host: %w", container.ErrNoEngine, e.api.DaemonHost(), err)
	}
	return err
}

// explainAbout is explain for a call on a container that should be running.
func (e *engine) explainAbout(err error) error {
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) {
		return fmt.Errorf("%w: %w", container.ErrGone, err)
	}
	return e.explain(err)
}

func (e *engine) List(ctx context.Context, group string) (map[string]bool, error) {
	list, err := e.api.ContainerList(ctx, client.ContainerListOptions{All: true, Filters: client.Filters{}.Add("label", groupLabel+"="+group)})
	running := map[string]bool{}
	for _, c := range list.Items {
		for _, name := range c.Names {
			running[strings.TrimPrefix(name, "/"+namePrefix)] = c.State == "running"
		}
	}
	return running, e.explain(err)
}

func (e *engine) Restart(ctx context.Context, name string) error {
	_, err := e.api.ContainerRestart(ctx, namePrefix+name, client.ContainerRestartOptions{Timeout: new(2)})
	return e.explainAbout(err)
}

func (e *engine) Remove(ctx context.Context, name string) error {
	_, err := e.api.ContainerRemove(ctx, namePrefix+name, client.ContainerRemoveOptions{Force: true, RemoveVolumes: true})
	if errdefs.IsNotFound(err) || errdefs.IsConflict(err) { // the conflict is with another removal
		return nil
	}
	return e.explain(err)
}
