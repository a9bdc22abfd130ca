package skills_test

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/skills"
)

func Example() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	_, err = skills.Import(dir, strings.NewReader(`---
name: weekly-report
description: Write the weekly sales report.
---
Begin with the total.`))
	if err != nil {
		panic(err)
	}

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, skills.New(skills.Config{Dirs: []string{dir}})); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "load_skill", `{"name": "weekly-report"}`))
	// Output: Begin with the total. <nil>
}

func ExampleCode() {
	rate := tool.New("rate", "Tell today's interest rate.", func(context.Context, struct{}) (string, error) { return "2.5%", nil })

	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, skills.Code{Name: "bank", Actions: []tool.Tool{rate}}.Module()); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "bank_rate", `{}`))
	// Output: 2.5% <nil>
}
