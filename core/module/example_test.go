package module_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/module"
)

// Two modules meet through a token, and neither imports the other.
var vatToken = module.NewToken[int]("vat")

type tax struct{}

func (tax) Manifest() module.Manifest {
	return module.Manifest{Name: "tax", Provides: []module.Key{vatToken}}
}

func (tax) Register(_ context.Context, host module.Host) error { return vatToken.Provide(host, 20) }

type shop struct{}

func (shop) Manifest() module.Manifest {
	return module.Manifest{Name: "shop", Requires: []module.Key{vatToken}}
}

func (shop) Register(_ context.Context, host module.Host) error {
	percent, err := vatToken.Resolve(host)
	if err != nil {
		return err
	}
	fmt.Println("open, with VAT at", percent)
	host.Defer(func() { fmt.Println("closed") })
	return nil
}

func Example() {
	host := coretest.NewHost()
	defer host.Close()
	if err := host.Boot(context.Background(), tax{}, shop{}); err != nil {
		panic(err)
	}
	// Output:
	// open, with VAT at 20
	// closed
}
