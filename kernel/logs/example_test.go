package logs_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/agenc-go/agenc/kernel/logs"
)

func Example() {
	dir, _ := os.MkdirTemp("", "logs")
	defer os.RemoveAll(dir)
	log := logs.New(logs.Config{Dir: dir}, nil)
	defer log.Close()
	log.Logger().Info("started")
	log.Logger().Warn("the disk is nearly full")

	lines, err := logs.Tail(filepath.Join(dir, logs.FileName), logs.DefaultTail, "DISK")
	for _, line := range lines {
		_, timeless, _ := strings.Cut(line, " ")
		fmt.Println(timeless, err)
	}
	// Output: level=WARN msg="the disk is nearly full" <nil>
}
