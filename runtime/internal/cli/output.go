package cli

import (
	"errors"
	"slices"
	"strconv"
	"time"

	"github.com/spf13/cobra"
)

// format is the flag --output. The zero format is a table.
type format string

var formats = []string{"table", "json", "jsonl"}

// bind adds the flag to cmd and the commands below it.
func (f *format) bind(cmd *cobra.Command) {
	flags := cmd.PersistentFlags()
	flags.FuncP("output", "o", "the `FORMAT`: table, json or jsonl (default: table)", func(text string) error {
		if *f = format(text); !slices.Contains(formats, text) {
			return errors.New("it must be table, json or jsonl")
		}
		return nil
	})
	flags.BoolFunc("json", "the same as --output json", func(text string) error {
		on, err := strconv.ParseBool(text)
		if on {
			*f = "json"
		}
		return err
	})
	suggest(cmd, "output", formats...)
}

func (f format) isTable() bool { return f == "" || f == "table" }

// printList prints items as an array, as an object a line, or as rows under a heading.
func printList[T any](term *terminal, f format, items []T, heading []string, row func(T) []string) error {
	if !f.isTable() {
		return printItems(term, f, items)
	}
	rows := [][]string{heading}
	for _, item := range items {
		rows = append(rows, row(item))
	}
	return term.printTable(rows)
}

func printItems[T any](term *terminal, f format, items []T) error {
	if f == "json" {
		return term.printJSON(append([]T{}, items...))
	}
	for _, item := range items {
		if err := term.printJSON(item); err != nil {
			return err
		}
	}
	return nil
}

func localTime(t time.Time) string {
	if t.IsZero() {
		return "-"
	}
	return t.Local().Format(time.DateTime)
}
