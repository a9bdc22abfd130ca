package pdf_test

import (
	"context"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/documents/pdf"
)

// This prints "[Page 2 of 2]" and that page's text, once PDFium has been compiled.
func ExampleTools() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(pdf.Tools("../testdata")...)); err != nil {
		panic(err)
	}
	text, err := host.Call(ctx, "pdf_extract_text", `{"path": "report.pdf", "page": 2}`)
	if err != nil {
		panic(err)
	}
	fmt.Println(text)
}

// A file outside the folder is refused before PDFium sees it.
func ExampleTools_outside() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(pdf.Tools(".")...)); err != nil {
		panic(err)
	}
	_, err := host.Call(ctx, "pdf_info", `{"path": "../testdata/report.pdf"}`)
	fmt.Println("refused:", err != nil && strings.Contains(err.Error(), "outside the working folder"))
	// Output: refused: true
}
