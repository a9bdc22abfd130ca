package strict_test

import (
	"fmt"
	"time"

	"github.com/agenc-go/agenc/core/strict"
)

func ExampleDecode() {
	// A parser has made this of "timeout: 90s" and "retires: 3".
	file := &strict.Node{Kind: strict.Mapping, Pairs: []strict.Pair{
		{Key: "timeout", Line: 1, Value: &strict.Node{Kind: strict.Scalar, Line: 1, Text: "90s"}},
		{Key: "retires", Line: 2, Value: &strict.Node{Kind: strict.Scalar, Line: 2, Text: "3"}},
	}}
	var settings struct {
		Timeout time.Duration `json:"timeout"`
		Retries int           `json:"retries"`
	}
	err := strict.Decode(file, &settings, strict.Options{})
	fmt.Println(settings.Timeout)
	fmt.Println(err)
	// Output:
	// 1m30s
	// line 2: unknown key "retires": the nearest known key is "retries"
}
