package config_test

import (
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/kernel/config"
)

func FuzzParse(f *testing.F) {
	f.Add("name: a # b\nwait: 5 minutes\nserver: &s {port: 8_080, pass: hunter2hunter2}\nbackups: [*s]\nextra: true\n")
	f.Add("\ufeff{\"named\": {\"a\": {\"<<\": {\"url\": \"${NONE:-x}\"}}}, \"free\": {\"n\": [1, 2.5, null]}}\r\n")
	f.Add("configVersion: 1\nargs:\n- >\n  b\nenv: {a: $${b}}\n")
	f.Fuzz(func(t *testing.T, text string) {
		doc, err := config.File[settings]{}.Parse([]byte(text))
		if err != nil {
			wrong, ok := errors.AsType[*config.Error](err)
			require.True(t, ok, err)
			assert.NotEmpty(t, wrong.Problems)
			return
		}
		assert.LessOrEqual(t, doc.Value.Server.Port, 65535)
		assert.GreaterOrEqual(t, doc.Value.Wait, time.Duration(0))
		if pass := doc.Value.Server.Pass; pass != "" {
			assert.Contains(t, doc.Secrets, pass)
		}
		_, err = json.Marshal(doc.Masked())
		assert.NoError(t, err)
	})
}
