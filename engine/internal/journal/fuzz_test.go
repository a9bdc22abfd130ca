package journal

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/model"
)

func FuzzADamagedJournalIsRefusedAndNeverPanics(f *testing.F) {
	f.Add(`{"v":1,"kind":"input","run":"r","message":{"role":"user","text":"hi"},"origin":{}}
{"v":1,"kind":"note","run":"r","ahead":true,"message":{"role":"user","text":"n"}}
{"v":1,"kind":"reply","run":"r","message":{"role":"assistant","calls":[{"id":"a","name":"t","arguments":"{}"}]}}
{"v":1,"kind":"question","run":"r","call":1,"ask":{"id":"q","kind":"permission"}}
{"v":1,"kind":"pause","run":"r"}
{"v":1,"kind":"decision","run":"r","call":1,"decision":{"verdict":"approved"}}
{"v":1,"kind":"intent","run":"r","call":1}
{"v":1,"kind":"sleep","run":"r","call":1,"until":5}
{"v":1,"kind":"said","message":{"role":"user","text":"s"}}
{"v":1,"kind":"result","run":"r","call":1,"message":{"role":"tool","is_error":true}}
{"v":1,"kind":"snapshot","run":"r","checkpoint":{"history":[{"role":"user"}],"current":0}}
{"v":1,"kind":"end","run":"r","stop":"completed"}
{"v":1,"kind":"snapshot","checkpoint":{}}`)
	f.Fuzz(func(t *testing.T, journal string) {
		var s State
		for line := range strings.Lines(journal) {
			rec, err := Decode([]byte(line))
			if err != nil || s.Apply(rec) != nil {
				return
			}
			require.NotContains(t, s.History, (*model.Message)(nil))
			if active := s.Active(); active != nil {
				require.False(t, active.Ended)
			}
		}
	})
}
