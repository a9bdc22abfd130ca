package documents_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/office"
)

// A result that is cut tells the model how to read on.
func ExampleMaxResult() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(office.Tools("testdata", documents.MaxResult(14))...)); err != nil {
		panic(err)
	}
	fmt.Println(host.Call(ctx, "office_document_extract_text", `{"path": "report.docx"}`))
	// Output:
	// Harvest report
	// [Cut. To read on, call again with offset 14.] <nil>
}
