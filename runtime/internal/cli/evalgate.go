package cli

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/agenc-go/agenc/eval"
	"github.com/agenc-go/agenc/eval/gate"
)

var gates = map[string]func() gate.Gate{
	"mutation": gate.Mutation, "pipeline": gate.Pipeline, "delegation": gate.Delegation, "background": gate.Background,
}

func gateCommand(term *terminal) *cobra.Command {
	var limits gate.Gate
	var bounds []func() // applied once every preset is known
	cmd := &cobra.Command{
		Use: "gate REPORT...", Short: "Fail unless the reports' measurements are within limits", Args: cobra.MinimumNArgs(1),
		Example: "  agenc eval gate report.json --min pass_rate=0.9\n  agenc eval gate mutation.json chaos.json --preset mutation",
		RunE: func(_ *cobra.Command, paths []string) error {
			for _, apply := range bounds {
				apply()
			}
			if len(limits) == 0 {
				return usagef("give limits, with --preset, --min or --max")
			}
			all := gate.Measurements{}
			for _, path := range paths {
				measured, err := eval.LoadMeasurements(path)
				if err != nil {
					return err
				}
				for name, value := range measured {
					if _, twice := all[name]; twice {
						return usagef("two reports have %s: give each a gate of its own", name)
					}
					all[name] = value
				}
			}
			if err := limits.Check(all); err != nil {
				return fmt.Errorf("the gate is closed:\n%w", err)
			}
			return term.println("Every limit holds.")
		},
	}
	names := slices.Sorted(maps.Keys(gates))
	cmd.Flags().Func("preset", "the limits of this `GATE`: "+strings.Join(names, ", "), func(name string) error {
		if gates[name] == nil {
			return errors.New("it must be one of " + strings.Join(names, ", "))
		}
		limits = append(limits, gates[name]()...)
		return nil
	})
	suggest(cmd, "preset", names...)
	bound := func(set func(*gate.Limit, float64)) func(string) error {
		return func(text string) error {
			at := strings.LastIndex(text, "=")
			value, err := strconv.ParseFloat(text[at+1:], 64)
			if at < 1 || err != nil || math.IsNaN(value) {
				return errors.New("it must be like pass_rate=0.9")
			}
			bounds = append(bounds, func() {
				limit := gate.AtLeast(text[:at], math.Inf(-1))
				for _, earlier := range limits {
					if earlier.Metric == limit.Metric {
						limit = earlier
					}
				}
				set(&limit, value)
				limits = append(limits, limit)
			})
			return nil
		}
	}
	cmd.Flags().Func("min", "a lower limit, as `METRIC=VALUE`, in place of the preset's for it", bound(func(l *gate.Limit, v float64) { l.Min = v }))
	cmd.Flags().Func("max", "an upper limit, as `METRIC=VALUE`", bound(func(l *gate.Limit, v float64) { l.Max = v }))
	return cmd
}
