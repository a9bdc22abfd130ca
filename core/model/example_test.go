package model_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/model"
)

// Any function can be a model, so middleware is plain wrapping.
func ExampleFunc() {
	var echo model.Model = model.Func(func(_ context.Context, req *model.Request, stream func(model.Delta)) (*model.Response, error) {
		text := req.Messages[len(req.Messages)-1].Text
		stream(model.Delta{Text: text})
		return &model.Response{Message: model.Message{Role: model.Assistant, Text: text}}, nil
	})
	request := &model.Request{Messages: []*model.Message{{Role: model.User, Text: "Hi"}}}
	reply, err := echo.Generate(context.Background(), request, func(d model.Delta) { fmt.Println("delta:", d.Text) })
	fmt.Println(reply.Message.Text, err)
	// Output:
	// delta: Hi
	// Hi <nil>
}

func ExamplePrice_Cost() {
	price := model.Price{Input: 2_000_000, CachedInput: 500_000, Output: 8_000_000} // $2, $0.50 and $8 a million tokens
	fmt.Println(price.Cost(model.Usage{Input: 1000, CachedInput: 800, Output: 100}), "millionths of a dollar")
	// Output: 1600 millionths of a dollar
}
