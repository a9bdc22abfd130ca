package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/containerd/errdefs"
	moby "github.com/moby/moby/api/types/container"
	"github.com/moby/moby/api/types/mount"
	"github.com/moby/moby/client"

	"github.com/agenc-go/agenc/core/container"
)

func (e *engine) Start(ctx context.Context, s container.Spec) error {
	if err := e.create(ctx, s, describe(s)); err != nil {
		return err
	}
	if _, err := e.api.ContainerStart(ctx, namePrefix+s.Name, client.ContainerStartOptions{}); err != nil {
		return errors.Join(e.explain(err), e.Remove(context.WithoutCancel(ctx), s.Name))
	}
	return nil
}

func (e *engine) create(ctx context.Context, s container.Spec, options client.ContainerCreateOptions) error {
	if err := e.Remove(ctx, s.Name); err != nil {
		return err
	}
	_, err := e.api.ContainerCreate(ctx, options)
	if errdefs.IsNotFound(err) {
		if err = e.pull(ctx, s.Image); err != nil {
			return fmt.Errorf("the engine lacks the image %s, and could not pull it: build it, or use docker pull, which has your logins: %w", s.Image, err)
		}
		_, err = e.api.ContainerCreate(ctx, options)
	}
	return e.explain(err)
}

func (e *engine) pull(ctx context.Context, image string) error {
	pulling, err := e.api.ImagePull(ctx, image, client.ImagePullOptions{})
	if err != nil {
		return err
	}
	return pulling.Wait(ctx)
}

// describe leaves the engine's own seccomp filter in place.
func describe(s container.Spec) client.ContainerCreateOptions {
	memory := int64(cmp.Or(s.MemoryMiB, 512)) << 20
	config := &moby.Config{Image: s.Image, Entrypoint: s.Program, Env: s.Env, User: "0:0", Labels: map[string]string{groupLabel: s.Group}}
	host := &moby.HostConfig{
		Init: new(true), ShmSize: memory / 4,
		Resources: moby.Resources{
			Memory: memory, MemorySwap: memory, NanoCPUs: int64(cmp.Or(s.CPUs, 1) * 1e9), PidsLimit: new(int64(cmp.Or(s.Processes, 512))),
		},
	}
	if !s.Root {
		config.User, host.CapDrop, host.SecurityOpt = user(s), []string{"ALL"}, []string{"no-new-privileges"}
	}
	if !s.Network {
		host.NetworkMode = "none"
	}
	if s.Workspace != "" {
		config.WorkingDir = "/workspace"
		host.Mounts = []mount.Mount{{Type: mount.TypeBind, Source: s.Workspace, Target: "/workspace", ReadOnly: s.ReadOnly}}
	}
	return client.ContainerCreateOptions{Name: namePrefix + s.Name, Config: config, HostConfig: host}
}

// user is the agent's own, so that it owns what is written in the workspace. Root lends its id only for that.
func user(s container.Spec) string {
	if uid := os.Getuid(); uid > 0 || uid == 0 && s.Workspace != "" {
		return fmt.Sprintf("%d:%d", uid, os.Getgid())
	}
	return "1000:1000"
}
