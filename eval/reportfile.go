package eval

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/agenc-go/agenc/eval/gate"
	"github.com/agenc-go/agenc/eval/internal/canon"
	"github.com/agenc-go/agenc/eval/internal/text"
	"github.com/agenc-go/agenc/eval/trajectory"
)

// WriteJSON writes a report of any kind as canonical JSON.
func WriteJSON[R any](w io.Writer, report R) error {
	data, err := canon.Marshal(report, "  ")
	if err == nil {
		_, err = w.Write(data)
	}
	return err
}

// LoadReport reads a suite's report.
func LoadReport(path string) (*Report, error) {
	r := new(Report)
	if err := load(path, r, &r.Stamp); err != nil {
		return nil, err
	}
	if r.Format != "agenc-report" {
		return nil, fmt.Errorf("%s is not the report of a suite, but %s", path, r.Format)
	}
	return r, nil
}

// LoadMeasurements reads those of a report of any kind.
func LoadMeasurements(path string) (gate.Measurements, error) {
	var s Stamp
	err := load(path, &s, &s)
	return s.Measurements, err
}

func load[R any](path string, report *R, stamp *Stamp) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	err = json.NewDecoder(io.LimitReader(text.Decode(file), trajectory.MaxBytes)).Decode(report)
	switch {
	case stamp.Version > ReportVersion:
		return fmt.Errorf("%s has version %d, and this program reads version %d: use a later AgenC", path, stamp.Version, ReportVersion)
	case err != nil || stamp.Version < 1 || stamp.Measurements == nil:
		return errors.Join(fmt.Errorf("%s is not a report", path), err)
	}
	return nil
}
