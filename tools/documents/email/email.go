// Package email gives an agent email_message_info and email_message_extract_text, for EML files.
//
//	builder.Tools(email.Tools(dir)...)
//
// Attachments are listed, and not opened.
package email

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/emersion/go-message"
	"github.com/emersion/go-message/mail"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/documents"
	"github.com/agenc-go/agenc/tools/documents/internal/source"
)

// Tools returns email_message_info and email_message_extract_text, which read only what is inside dir.
func Tools(dir string, options ...documents.Option) []tool.Tool {
	s := source.New(dir, options)
	return []tool.Tool{
		source.Tool(s, "email_message_info", "Get an EML file's sender, recipients, subject, date and list of attachments.", describe),
		source.Tool(s, "email_message_extract_text", "Read the text of an e-mail in an EML file.", extract),
	}
}

type envelope struct {
	From      string `json:"from,omitempty"`
	To        string `json:"to,omitempty"`
	Cc        string `json:"cc,omitempty"`
	ReplyTo   string `json:"replyTo,omitempty"`
	Date      string `json:"date,omitempty"`
	Subject   string `json:"subject,omitempty"`
	MessageID string `json:"messageId,omitempty"`
}

func envelopeOf(header message.Header) envelope {
	field := func(name string) string {
		text, _ := header.Text(name) // one that cannot be decoded comes as it is
		return source.Clip(strings.Join(strings.Fields(text), " "))
	}
	e := envelope{field("From"), field("To"), field("Cc"), field("Reply-To"), field("Date"), field("Subject"), field("Message-Id")}
	if date, err := (&mail.Header{Header: header}).Date(); err == nil && !date.IsZero() {
		e.Date = date.Format(time.RFC3339)
	}
	return e
}

func (e envelope) String() string {
	var lines strings.Builder
	for _, field := range [][2]string{{"From", e.From}, {"To", e.To}, {"Cc", e.Cc}, {"Date", e.Date}, {"Subject", e.Subject}} {
		if field[1] != "" {
			fmt.Fprintf(&lines, "%s: %s\n", field[0], field[1])
		}
	}
	return lines.String()
}

type attachment struct {
	Name  string `json:"name"`
	Type  string `json:"type"`
	Bytes int64  `json:"bytes"`
}

type info struct {
	envelope
	Attachments []attachment `json:"attachments"`
	Damage      string       `json:"damage,omitempty"`
}

func describe(ctx context.Context, file source.File, _ source.Input) (info, error) {
	out, _, err := parse(ctx, file)
	return out, err
}

func extract(ctx context.Context, file source.File, in source.TextInput) (string, error) {
	about, body, err := parse(ctx, file)
	if err != nil {
		return "", err
	}
	var head strings.Builder
	for _, a := range about.Attachments {
		fmt.Fprintf(&head, "Attachment: %q (%s, %d bytes)\n", a.Name, a.Type, a.Bytes)
	}
	if about.Damage != "" {
		fmt.Fprintf(&head, "[The message is incomplete: %s.]\n", about.Damage)
	}
	text := file.Excerpt(in.Range)
	return text.Result(text.Add(about.String() + head.String() + "\n" + body))
}
