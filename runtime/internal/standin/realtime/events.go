package realtime

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
)

// clientEvent has all the fields that one may have.
type clientEvent struct {
	Type     string `json:"type"`
	ID       string `json:"event_id"`
	Session  *Setup `json:"session"`
	Audio    []byte `json:"audio"`
	Response string `json:"response_id"`
	Item     *struct {
		Type    string `json:"type"`
		Role    string `json:"role"`
		Content []struct {
			Type string `json:"type"`
			Text string `json:"text"`
		} `json:"content"`
		CallID string `json:"call_id"`
		Output string `json:"output"`
	} `json:"item"`
}

// Setup is what session.update says.
type Setup struct {
	Instructions string `json:"instructions"`
	Voice        string `json:"voice"`
	Turns        struct {
		Type      string  `json:"type"`
		Threshold float64 `json:"threshold"`
		Silence   int     `json:"silence_duration_ms"`
		LeadIn    int     `json:"prefix_padding_ms"`
	} `json:"turn_detection"`
	Audio struct {
		Input  direction `json:"input"`
		Output direction `json:"output"`
	} `json:"audio"`
	Tools []function `json:"tools"`
}

type direction struct {
	Format format `json:"format"`
}

type format struct {
	Type string `json:"type"`
	Rate int    `json:"rate"`
}

type function struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

func (s *Setup) check() error {
	pcm := direction{format{"audio/pcm", 24_000}}
	switch t := s.Turns; {
	case s.Audio.Input != pcm || s.Audio.Output != pcm:
		return errors.New("this server takes only audio/pcm at 24000")
	case t.Type != "" && t.Type != "server_vad":
		return fmt.Errorf("turn_detection.type is %q", t.Type)
	case t.Threshold != 0 && (t.Threshold < 0.1 || t.Threshold > 0.9), min(t.Silence, t.LeadIn) < 0, max(t.Silence, t.LeadIn) > 10_000:
		return errors.New("turn_detection is out of range")
	case slices.ContainsFunc(s.Tools, func(f function) bool { return f.Type != "function" || f.Name == "" || len(f.Parameters) == 0 }):
		return errors.New("a tool needs the type function, a name and parameters")
	}
	return nil
}

type serverEvent struct {
	Type       string    `json:"type"`
	ItemID     string    `json:"item_id,omitempty"`
	ResponseID string    `json:"response_id,omitempty"`
	Response   *response `json:"response,omitempty"`
	Delta      string    `json:"delta,omitempty"`
	Transcript string    `json:"transcript,omitempty"`
	CallID     string    `json:"call_id,omitempty"`
	Name       string    `json:"name,omitempty"`
	Arguments  string    `json:"arguments,omitempty"`
	Error      *fault    `json:"error,omitempty"`
}

type response struct {
	ID     string `json:"id"`
	Status string `json:"status"`
}

type fault struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	Cause   string `json:"event_id,omitempty"`
}
