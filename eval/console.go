package eval

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/gateway"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/eval/timeline"
)

// recentSlots is about an hour.
const recentSlots = 9000

func (s *service) panel() gateway.Panel {
	return gateway.Panel{Name: "timeline", Title: "Timeline", Role: identity.RoleAdmin, View: func(ctx context.Context, _ gateway.Login) (gateway.View, error) {
		at, err := s.timeline.Progress(ctx)
		if err != nil || at.Cursor.Signature == "" {
			return gateway.View{Sections: []gateway.Section{{Text: `The timeline is empty. Set eval.follow, or run "agenc eval backfill".`}}}, err
		}
		section := gateway.Section{Columns: []string{"Slot", "Event", "Task", "Anomaly"}, Facts: []gateway.Fact{
			{Name: "Checked up to slot", Value: fmt.Sprint(at.Cursor.Slot)}, {Name: "Events", Value: fmt.Sprint(at.Counts.New + at.Counts.Duplicate)},
			{Name: "Unknown or malformed", Value: fmt.Sprint(at.Counts.Unknown + at.Counts.Malformed)}, {Name: "Anomalies", Value: fmt.Sprint(at.Counts.Anomalies)},
		}}
		for entry, err := range s.timeline.Query(ctx, timeline.Query{FromSlot: at.Cursor.Slot - min(at.Cursor.Slot, recentSlots)}) {
			if err != nil {
				return gateway.View{}, err
			}
			row := gateway.Row{Cells: []string{fmt.Sprint(entry.Slot), entry.Type, string(entry.Task), ""}}
			if entry.Anomaly != nil {
				row.Cells[3] = entry.Anomaly.Message
			}
			section.Rows = append([]gateway.Row{row}, section.Rows[:min(len(section.Rows), 49)]...)
		}
		return gateway.View{Sections: []gateway.Section{section}}, nil
	}}
}
