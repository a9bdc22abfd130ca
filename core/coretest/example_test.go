package coretest_test

import (
	"context"
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
)

// A script is given to a builder's Model, and answers each request with its next reply.
func ExampleScript() {
	m := coretest.Script(coretest.Call("track", `{"id":7}`), coretest.Say("It is in Lyon."))
	request := &model.Request{Messages: []*model.Message{{Role: model.User, Text: "Where is order 7?"}}}
	reply, err := m.Generate(context.Background(), request, func(model.Delta) {})
	if err != nil {
		panic(err)
	}
	fmt.Println(reply.Message.Calls[0].Name, reply.Message.Calls[0].Arguments)
	fmt.Println(coretest.Prompt(&m.Requests()[0]))
	// Output:
	// track {"id":7}
	// Where is order 7?
}

func ExampleNewFaultyStore() {
	db := coretest.NewFaultyStore(memstore.New(), coretest.Fault{Write: 2})
	for range 3 {
		var batch store.Batch
		batch.Put("greeting", store.AnyVersion, []byte("hello"))
		fmt.Println(errors.Is(db.Commit(context.Background(), &batch), coretest.ErrInjected))
	}
	// Output:
	// false
	// true
	// false
}
