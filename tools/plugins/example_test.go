package plugins_test

import (
	"fmt"

	"github.com/agenc-go/agenc/tools/plugins"
)

func ExampleCatalogue_Resolve() {
	catalogue := plugins.Catalogue{Plugins: []plugins.Plugin{
		{Manifest: plugins.Manifest{ID: "acme.notes"}, Precedence: plugins.User, Slot: "memory"},
		{Manifest: plugins.Manifest{ID: "acme.vectors"}, Precedence: plugins.Workspace, Slot: "memory"},
	}}
	for _, status := range catalogue.Resolve() {
		fmt.Printf("%s: active: %v, collision: %q\n", status.Manifest.ID, status.Active, status.Collision)
	}
	// Output:
	// acme.vectors: active: true, collision: ""
	// acme.notes: active: false, collision: "acme.vectors holds the slot memory"
}
