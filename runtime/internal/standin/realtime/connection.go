package realtime

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/coder/websocket"
)

// The errors that a faultless client can meet too. They do not fail the test.
var (
	errNoResponse = errors.New("there is no response to cancel")
	errResponding = errors.New("a response is in progress")
	errNoVoice    = errors.New("there is no such voice")
)

type connection struct {
	server *Server
	ws     *websocket.Conn

	mu sync.Mutex
	Connection
	buffer     []byte
	quiet      int    // bytes of silence at its end
	responding string // the id of a response that is held
	unanswered []string
	late       []serverEvent
}

func (c *connection) serve(ctx context.Context) {
	c.emit(serverEvent{Type: "session.created"}, serverEvent{Type: "conversation.created"})
	for open := true; open; {
		kind, data, err := c.ws.Read(ctx)
		c.mu.Lock()
		if open = err == nil; open {
			c.receive(kind, data)
		}
		c.Open = open
		c.mu.Unlock()
	}
	_ = c.ws.CloseNow() // it may be closed already
}

func (c *connection) write(data []byte) {
	_ = c.ws.Write(context.Background(), websocket.MessageText, data) // the reader finds out
}

func (c *connection) emit(events ...serverEvent) {
	for _, e := range events {
		data, _ := json.Marshal(e) // strings always encode
		c.write(data)
	}
}

func (c *connection) receive(kind websocket.MessageType, data []byte) {
	var e clientEvent
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(&e)
	switch {
	case kind != websocket.MessageText:
		err = errors.New("events are text")
	case err == nil:
		err = c.handle(e)
	}
	if err == nil {
		return
	}
	// Only a server that begins responses of its own can be asked for one too many through no fault of the client's.
	if crossed := errors.Is(err, errResponding) && c.detects(); !crossed && !errors.Is(err, errNoResponse) && !errors.Is(err, errNoVoice) {
		c.server.t.Errorf("the realtime server refuses %.200s: %v", data, err)
	}
	c.emit(serverEvent{Type: "error", Error: &fault{"invalid_request_error", err.Error(), e.ID}})
}

func (c *connection) detects() bool { return c.Setup.Turns.Type != "" }

func (c *connection) handle(e clientEvent) error {
	switch {
	case e.Type == "session.update" && e.Session != nil:
		return c.update(e.Session)
	case c.Setup.Voice == "":
		return errors.New("the session has not been set up")
	case e.Type == "conversation.item.create" && e.Item != nil:
		return c.addItem(e)
	case e.Type == "input_audio_buffer.append" && len(e.Audio) > 0 && len(e.Audio)%2 == 0:
		c.listen(e.Audio)
	case e.Type == "input_audio_buffer.commit" && !c.detects() && len(c.buffer) > 0:
		c.commit()
	case e.Type == "response.create" && c.responding != "":
		return errResponding
	case e.Type == "response.create" && len(c.Items) > 0:
		c.respond()
	case e.Type == "response.cancel":
		if c.Cancels++; c.responding == "" {
			return errNoResponse
		}
		c.cancel()
	default:
		return errors.New("the event is unknown, incomplete or out of place")
	}
	return nil
}

func (c *connection) update(setup *Setup) error {
	if err := setup.check(); err != nil {
		return err
	}
	if !slices.Contains([]string{"ara", "eve", "leo", "rex", "sal"}, strings.ToLower(setup.Voice)) {
		return errNoVoice
	}
	c.Setup = *setup
	c.emit(serverEvent{Type: "session.updated"})
	return nil
}

func (c *connection) addItem(e clientEvent) error {
	switch item := e.Item; {
	case item.Type == "function_call_output" && item.Output != "":
		i := slices.Index(c.unanswered, item.CallID)
		if i < 0 {
			return fmt.Errorf("no call %q awaits an output on this connection", item.CallID)
		}
		c.unanswered, c.Items = slices.Delete(c.unanswered, i, i+1), append(c.Items, Item{"tool", item.Output})
	case item.Type == "message" && len(item.Content) == 1 && item.Content[0].Text != "" &&
		slices.Contains([]string{"user input_text", "system input_text", "assistant text"}, item.Role+" "+item.Content[0].Type):
		c.Items = append(c.Items, Item{item.Role, item.Content[0].Text})
	default:
		return errors.New("the item is malformed")
	}
	c.emit(serverEvent{Type: "conversation.item.added"})
	return nil
}

func (c *connection) listen(audio []byte) {
	silent := len(bytes.Trim(audio, "\x00")) == 0
	switch {
	case !c.detects():
		c.buffer = append(c.buffer, audio...)
	case !silent:
		if len(c.buffer) == 0 {
			c.emit(serverEvent{Type: "input_audio_buffer.speech_started"})
			c.cancel()
		}
		c.buffer, c.quiet = append(c.buffer, audio...), 0
	case len(c.buffer) > 0:
		if c.quiet += len(audio); c.quiet >= 48*c.Setup.Turns.Silence {
			c.emit(serverEvent{Type: "input_audio_buffer.speech_stopped"})
			c.commit()
			c.respond()
		}
	}
}

func (c *connection) commit() {
	id, text := rand.Text(), c.server.cfg.Hear(c.buffer)
	c.buffer, c.Items = nil, append(c.Items, Item{"user", text})
	c.emit(serverEvent{Type: "input_audio_buffer.committed", ItemID: id})
	whole := serverEvent{Type: "conversation.item.input_audio_transcription.completed", ItemID: id, Transcript: text}
	if c.server.cfg.LateTranscripts {
		c.late = append(c.late, whole)
		return
	}
	part := whole
	part.Transcript, _, _ = strings.Cut(text, " ")
	c.emit(part, whole)
}

func (c *connection) respond() {
	id, reply := rand.Text(), c.server.cfg.Reply(slices.Clone(c.Items))
	c.responding = id
	c.emit(serverEvent{Type: "response.created", Response: &response{id, "in_progress"}})
	for word := range strings.SplitAfterSeq(reply.Text, " ") {
		if word == "" {
			continue
		}
		if c.emit(serverEvent{Type: "response.output_audio_transcript.delta", ResponseID: id, Delta: word}); reply.Audio == nil {
			c.speak(Speech(word))
		}
	}
	for piece := range slices.Chunk(reply.Audio, 4800) {
		c.speak(piece)
	}
	if reply.Hold {
		return
	}
	if reply.Text != "" {
		c.Items = append(c.Items, Item{"assistant", reply.Text})
		c.emit(serverEvent{Type: "response.output_audio.done", ResponseID: id},
			serverEvent{Type: "response.output_audio_transcript.done", ResponseID: id, Transcript: reply.Text})
	}
	for _, call := range reply.Calls {
		callID := rand.Text()
		c.unanswered = append(c.unanswered, callID)
		c.emit(serverEvent{Type: "response.function_call_arguments.done", ResponseID: id, CallID: callID, Name: call.Name, Arguments: call.Arguments})
	}
	c.finish("completed")
}

func (c *connection) speak(audio []byte) {
	c.emit(serverEvent{Type: "response.output_audio.delta", ResponseID: c.responding, Delta: base64.StdEncoding.EncodeToString(audio)})
}

func (c *connection) cancel() {
	if c.responding != "" {
		c.speak(Speech("(in flight)"))
		c.finish("cancelled")
	}
}

func (c *connection) finish(status string) {
	c.emit(serverEvent{Type: "response.done", Response: &response{c.responding, status}})
	c.emit(c.late...)
	c.responding, c.late = "", nil
}
