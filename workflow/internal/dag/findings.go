package dag

import "fmt"

// Findings gathers the faults of a graph.
type Findings []string

// Require adds a fault unless ok.
func (f *Findings) Require(ok bool, format string, args ...any) {
	if !ok {
		*f = append(*f, fmt.Sprintf(format, args...))
	}
}
