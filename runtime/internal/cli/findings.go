package cli

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/kernel/config"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/all"
)

// The levels of findings. Each one's place is the exit code of a check that finds nothing worse.
const fine, worrying, broken = "ok", "warning", "error"

var levels = []string{fine, worrying, broken}

type finding struct {
	Check  string `json:"check"`
	Level  string `json:"level"`
	Detail string `json:"detail"`
}

type findings []finding

func (f *findings) add(check, level, format string, args ...any) {
	*f = append(*f, finding{check, level, fmt.Sprintf(format, args...)})
}

// fail adds each of err's problems.
func (f *findings) fail(check string, err error) {
	if wrong, ok := errors.AsType[*config.Error](err); ok {
		err = errors.Join(wrong.Problems...)
	} else if wrong, ok := errors.AsType[*agenc.ConfigError](err); ok {
		err = errors.Join(wrong.Problems...)
	}
	if err == nil {
		return
	}
	for problem := range strings.SplitSeq(err.Error(), "\n") {
		f.add(check, broken, "%s", problem)
	}
}

func (f findings) report(term *terminal, out format) error {
	err := printList(term, out, f, []string{"CHECK", "STATE", "DETAIL"}, func(one finding) []string {
		return []string{one.Check, one.Level, one.Detail}
	})
	worst := 0
	for _, one := range f {
		worst = max(worst, slices.Index(levels, one.Level))
	}
	if err != nil || worst == 0 {
		return err
	}
	return exitCode(worst)
}

// checkConfig returns the file's content if it can be read, and its assembly if a daemon could be built from that.
func (f *findings) checkConfig(file config.File[all.Config]) (*config.Document[all.Config], *all.Assembly) {
	doc, err := file.Load()
	if err != nil {
		f.fail(file.Path, err)
		return nil, nil
	}
	c := doc.Value
	if c.Model.String() == "" && all.DefaultModel() == "" {
		f.add("model", worrying, "%v", all.ErrNoModel)
		c.Model.Own = noModel // so that the rest is checked
	}
	a, err := all.Assemble(c, all.Serving)
	if err == nil {
		err = a.Check()
	}
	if err != nil {
		f.fail(file.Path, err)
		return doc, nil
	}
	if _, err := os.Stat(file.Path); err != nil {
		f.add("config", fine, "there is no %s, so the defaults hold", file.Path)
	} else {
		f.add("config", fine, "%s is valid", file.Path)
	}
	return doc, a
}

func (f *findings) addModules(health module.Health) {
	for _, m := range health {
		if m.State != module.Active || m.Error != "" {
			f.add(m.Name, broken, "%s", cmp.Or(m.Error, string(m.State)))
		} else if len(m.Warnings) == 0 {
			f.add(m.Name, fine, "%s", m.State)
		}
		for _, warning := range m.Warnings {
			f.add(m.Name, worrying, "%s", warning)
		}
	}
}

func (f *findings) addModels(statuses []all.ModelStatus) {
	for _, s := range statuses {
		switch check := "model " + s.Model; {
		case s.Error != "":
			f.add(check, broken, "%s", s.Error)
		case s.Model != "":
			f.add(check, fine, "its server answers")
		}
	}
}
