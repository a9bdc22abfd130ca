// Package providertest has strict stand-ins for model services, so that an
// agent can be tested through a real adapter with no key and no network.
//
//	server := providertest.Start(t, providertest.Chat(), providertest.Reply{Text: []string{"Hello."}})
//	builder.Model(providers.OpenAICompatible(server.URL, "", "m"))
//
// A stand-in refuses any field that it does not know its service to take, and
// a history whose calls and results do not pair. It is written from the
// service's documents and SDK, and is no proof that the service itself agrees.
package providertest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/agenc-go/agenc/core/model"
)

// Service is a wire format. Get one from [Chat], [Responses], [Anthropic] or [Ollama].
type Service struct {
	Path string // of the endpoint, below a server's URL

	read   func(body []byte) Request // it refuses by calling must
	write  func(Reply) []string
	header string // one that every request must have
}

// Request is what a stand-in understood.
type Request struct {
	Model    string
	Messages []*model.Message
	Tools    []*model.ToolDef
	Options  model.Options
	// Stored asks for the conversation to be kept, and Continues names the reply that Messages follow.
	Stored    bool
	Continues string
	// Body is the request as a [Server] got it.
	Body string
}

// Reply is what a stand-in says. Each has 11 tokens of input and 7 of output.
type Reply struct {
	Thought string
	Text    []string // one delta each
	Calls   []model.ToolCall
	Cut     bool // by the output limit
	// Citations are sent only by [Responses].
	Citations []model.Citation

	// Status, if set, makes the reply a refusal, with Error as its message.
	Status int
	Error  string

	id string
}

// AnsweredBy is the name by which every stand-in calls its model.
const AnsweredBy = "m-2026"

// Events returns the pieces of a streamed reply. The last one closes it.
func (s Service) Events(reply Reply) []string { return s.write(reply) }

type refusal struct{ error }

// must ends the reading of a request unless ok.
func must(ok bool, format string, args ...any) {
	if !ok {
		panic(refusal{fmt.Errorf(format, args...)})
	}
}

func (s Service) decode(body []byte) (req Request, err error) {
	defer func() {
		switch r := recover().(type) {
		case nil:
		case refusal:
			err = r.error
		default:
			panic(r)
		}
	}()
	req = s.read(body)
	req.Body = string(body)
	return req, nil
}

func decodeStrictly(data []byte, into any) {
	must(json.Valid(data), "not JSON: %.200s", data)
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	must(err == nil, "%v in %.200s", err, data)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string always marshals
	return string(quoted)
}

func sse(format string, args ...any) string { return "data: " + fmt.Sprintf(format, args...) + "\n\n" }

func fromDataURL(name, url string) model.File {
	mediaType, encoded, ok := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	data, err := base64.StdEncoding.DecodeString(encoded)
	must(ok && err == nil, "not a data URL: %.50s", url)
	return model.File{Name: name, MediaType: mediaType, Data: data}
}

func thinking(text string) *model.Reasoning {
	if text == "" {
		return nil
	}
	return &model.Reasoning{Text: text}
}
