package relevance_test

import (
	"fmt"

	"github.com/agenc-go/agenc/core/model"
	"github.com/agenc-go/agenc/core/relevance"
)

func ExampleRank() {
	tools := []model.ToolDef{
		{Name: "send_mail", Description: "Send a message, perhaps with an invoice."},
		{Name: "get_weather", Description: "Tell the weather."},
		{Name: "list_invoices", Description: "List what a customer owes."},
	}
	for _, t := range relevance.Rank(tools, "unpaid invoices", func(t model.ToolDef) (name, text string) { return t.Name, t.Description }) {
		fmt.Println(t.Name)
	}
	// Output:
	// list_invoices
	// send_mail
}
