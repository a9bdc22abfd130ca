package tool_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/tool"
)

// A tool says what it does to the world, and the gate decides from that.
func ExampleNew() {
	type Refund struct {
		Cents int64 `json:"cents"`
	}
	refund := tool.New("refund", "Refund an order.", func(ctx context.Context, in Refund) (string, error) {
		return fmt.Sprintf("%d cents, under the key %s", in.Cents, tool.CallFrom(ctx).Key), nil
	}).Idempotent().ApproveIf(func(in Refund) bool { return in.Cents > 5000 })

	call := tool.Call{Key: "run7.0", Arguments: []byte(`{"cents":9000}`)}
	footprint, _ := refund.Inspect(call.Arguments)
	fmt.Println("needs approval:", footprint.NeedsApproval, "repeatable:", refund.Spec().Repeatable())
	result, err := refund.Run(tool.WithCall(context.Background(), &call), call)
	fmt.Println(result.Text, err)
	// Output:
	// needs approval: true repeatable: true
	// 9000 cents, under the key run7.0 <nil>
}
