package desktop

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func FuzzASizeThatIsAcceptedIsWithinTheLimitsAndReadsBack(f *testing.F) {
	for _, args := range []string{"-memory 512 -cpus 0.5 -screen 800x600", "-cpus NaN", "-screen=-1x9e9 --"} {
		f.Add(args)
	}
	most := Config{}.withDefaults().Size
	f.Fuzz(func(t *testing.T, args string) {
		size, err := parseSize(strings.Fields(args))
		if size = size.or(most); err != nil || size.check(most) != nil {
			return
		}
		require.True(t, size.CPUs > 0 && size.CPUs <= most.CPUs && size.MemoryMiB <= most.MemoryMiB, size)
		again, err := parseSize(strings.Fields(fmt.Sprintf("-memory %d -cpus %v -screen %s", size.MemoryMiB, size.CPUs, size.screen())))
		require.NoError(t, err)
		require.Equal(t, size, again)
	})
}
