package config_test

import (
	"fmt"
	"time"

	"github.com/agenc-go/agenc/kernel/config"
)

func Example() {
	type Settings struct {
		Port    int           `json:"port" validate:"gte=1024"`
		Timeout time.Duration `json:"timeout"`
	}
	file := config.File[Settings]{Path: "app.yaml"}
	doc, err := file.Parse([]byte("port: 3100\ntimeout: 5 minutes\n")) // Load reads the Path
	fmt.Println(doc.Value, err)
	_, err = file.Parse([]byte("port: 80\ntimeuot: 5m\n"))
	fmt.Println(err)
	// Output:
	// {3100 5m0s} <nil>
	// app.yaml has 2 problems:
	//   - line 1: port: it must be at least 1024
	//   - line 2: unknown key "timeuot": the nearest known key is "timeout"
}
