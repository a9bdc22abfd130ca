//go:build linux

package releasetest

import (
	"context"
	"errors"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/agenc-go/agenc/core/module"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/all"
	"github.com/agenc-go/agenc/workflow"
)

// embedding is a program that has the daemon in it, and adds tools and a workflow of its own.
type embedding struct {
	*agenc.Agent
	assembly *all.Assembly
}

func launch(ctx context.Context, home, bankURL string, more ...module.Module) (p embedding, err error) {
	file := all.File(filepath.Join(home, all.FileName))
	anchor := file.Complete
	file.Complete = func(c *all.Config) { anchor(c); c.Home = home }
	if p.assembly, err = all.Load(file, all.Serving); err != nil {
		return p, err
	}
	charge := teller(bankURL).charge
	shipping := workflow.New("ship", func(o workflow.Node[order]) workflow.Node[string] {
		packed := workflow.Step("pack", workflow.Sleep("dry", o, time.Millisecond), func(ctx context.Context, o order) (order, error) {
			_, err := charge(ctx, order{o.Order + "-pack"})
			return o, err
		})
		return workflow.Step("send", packed, charge).NeedsApproval("Send it?")
	})
	p.Agent, err = p.assembly.Workers(agenc.WorkerConfig{Poll: 100 * time.Millisecond, Host: "the one machine"}).Tools(
		agenc.NewTool("charge", "Charge.", charge),
		agenc.NewTool("reserve", "Reserve.", charge).Idempotent(),
		agenc.NewTool("refund", "Refund.", charge).NeedsApproval(),
	).Use(shipping.AsTool("Ship."), probe{}).Use(more...).Build(ctx)
	return p, err
}

func (p embedding) close(ctx context.Context) error {
	return errors.Join(p.Close(ctx), p.assembly.Close())
}

type order struct {
	Order string `json:"order"`
}

// teller is the bank's address.
type teller string

func (t teller) charge(ctx context.Context, in order) (string, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, string(t)+in.Order, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Call", agenc.CallFrom(ctx).Key)
	request.Header.Set("Process", strconv.Itoa(os.Getpid()))
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return "", err
	}
	return "charged", response.Body.Close()
}
