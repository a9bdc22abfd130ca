package chain_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/tool"
)

func ExampleParseAmount() {
	lamports, err := chain.ParseAmount("0.25", chain.SOLDecimals)
	fmt.Println(lamports, err)
	_, err = chain.ParseAmount("0.0000000001", chain.SOLDecimals)
	fmt.Println(err)
	// Output:
	// 250000000 <nil>
	// invalid amount "0.0000000001": it has more than 9 decimal places
}

// A tool that writes twice derives a key for each write from its call's, so a crash repeats neither.
func ExampleIntentOf() {
	ctx := tool.WithCall(context.Background(), &tool.Call{Key: "run7.0"})
	intent := chain.IntentOf(ctx, 0)
	fmt.Println(intent.Step("create").Key, intent.Step("publish").Key)
	// Output: run7.0/create run7.0/publish
}
