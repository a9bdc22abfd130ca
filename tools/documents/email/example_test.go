package email_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/tools"
	"github.com/agenc-go/agenc/tools/documents/email"
)

func ExampleTools() {
	ctx, host := context.Background(), coretest.NewHost() // in place of an agent
	defer host.Close()
	if err := host.Boot(ctx, tools.Module(email.Tools("../testdata")...)); err != nil {
		panic(err)
	}
	text, err := host.Call(ctx, "email_message_extract_text", `{"path": "order.eml"}`)
	if err != nil {
		panic(err)
	}
	fmt.Println(text)
	// Output:
	// From: Käserei <cheese@example.com>
	// To: orchard@example.org
	// Date: 2026-03-02T09:30:00+01:00
	// Subject: Bestellung für März
	// Attachment: "Bestellübersicht.csv" (text/csv, 22 bytes)
	//
	// Grüße!
	// We need 40 kilos of quince.
}
