package kernel

import (
	"errors"
	"fmt"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/internal/vet"
)

// Check returns every problem with the modules' manifests and configuration,
// each as an error of its own. It runs none of their code but Validate methods.
func Check(manifests []module.Manifest) []error {
	checker := vet.NewChecker()
	var problems []error
	named := map[string]bool{}
	for _, m := range manifests {
		switch {
		case m.Name == "":
			problems = append(problems, errors.New("a module has no name: set its manifest's Name"))
		case named[m.Name]:
			problems = append(problems, fmt.Errorf("two modules are named %q: use only one of them, or rename one", m.Name))
		}
		named[m.Name] = true
		switch m.OnFailure {
		case "", module.Abort, module.Disable, module.Retry:
		default:
			problems = append(problems, fmt.Errorf("module %q has the failure policy %q: use abort, disable or retry", m.Name, m.OnFailure))
		}
		problems = append(problems, checker.Problems(m.Name, m.Config)...)
	}
	return problems
}
