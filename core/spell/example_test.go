package spell_test

import (
	"fmt"

	"github.com/agenc-go/agenc/core/spell"
)

func ExampleNearest() {
	fmt.Println(spell.Nearest("read-flie", []string{"bash", "read_file", "write_file"}))
	// Output: read_file true
}
