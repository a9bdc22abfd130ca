package recall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/memory/internal/shelf"
	"github.com/agenc-go/agenc/memory/internal/words"
)

const (
	maxDocumentBytes = 4 << 20
	titleChars       = 200
)

// Document is a text for the agent to search.
type Document struct {
	ID    string // such as a path or a URL; the model sees it
	Title string
	Text  string
}

func (d Document) validate() error {
	switch {
	case d.ID == "":
		return errors.New("a document has no ID")
	case strings.TrimSpace(d.Text) == "":
		return fmt.Errorf("document %q has no text", d.ID)
	case len(d.Text) > maxDocumentBytes:
		return fmt.Errorf("document %q has %d bytes, and the limit is %d: add it in parts", d.ID, len(d.Text), maxDocumentBytes)
	case !utf8.ValidString(d.Text) || strings.ContainsRune(d.Text, 0):
		return fmt.Errorf("document %q is not UTF-8 text: convert it first", d.ID)
	}
	return nil
}

// Library is a set of documents. It is a name, and costs nothing to make.
type Library struct {
	memory *Memory
	tenant string // empty for the one that all tenants share
}

// Library returns the documents that the agent may search for every tenant.
func (m *Memory) Library() Library { return Library{m, ""} }

// TenantLibrary returns the documents that the agent may search only for this tenant.
func (m *Memory) TenantLibrary(tenant string) Library { return Library{m, orDefault(tenant)} }

func (l Library) open() (*service, shelf.Shelf, error) {
	s, err := l.memory.live.Get(name)
	switch {
	case err != nil:
		return nil, "", err
	case l.tenant == "":
		return s, s.keys.library(), nil
	}
	return s, s.keys.tenantLibrary(l.tenant), nil
}

// Add stores documents, each in place of any with its ID. A passage that has not
// changed keeps its vector, so a program can add its documents at every start.
// They are found by keyword at once, and by meaning once they are embedded,
// which [Memory.Flush] waits for.
func (l Library) Add(ctx context.Context, docs ...Document) error {
	s, at, err := l.open()
	for _, d := range docs {
		err = errors.Join(err, d.validate())
	}
	if err != nil {
		return err
	}
	defer s.vectors.want(at)
	for _, d := range docs {
		if err := s.shelves.Edit(ctx, at, func(e *shelf.Edit) error { return s.replace(ctx, e, at, d) }); err != nil {
			return fmt.Errorf("document %q: %w", d.ID, err)
		}
	}
	return nil
}

func (s *service) replace(ctx context.Context, e *shelf.Edit, at shelf.Shelf, d Document) error {
	folder, redact := digest(d.ID), s.host.Secrets().Redact
	item := shelf.Item{Role: string(Reference), Provenance: fromProgram, Document: d.ID, Title: words.Head(redact(d.Title), titleChars), At: time.Now(), Confidence: 1}
	kept := map[string]bool{}
	for i, passage := range words.Passages(redact(strings.TrimPrefix(d.Text, "\uFEFF")), passageChars) {
		item.Key, item.Text = at.Key(folder, fmt.Sprintf("%06x", i)), passage
		kept[item.Key] = true
		old, err := e.Get(ctx, item.Key)
		if err == nil && old.Content() != item.Content() {
			err = e.Put(item)
		}
		if err != nil {
			return err
		}
	}
	for doc, err := range store.Documents(ctx, s.store, at.Folder(folder)) {
		if err != nil {
			return err
		}
		if !kept[doc.Key] {
			e.Delete(doc.Key)
		}
	}
	return nil
}

// Remove deletes a document, if it is there.
func (l Library) Remove(ctx context.Context, id string) error {
	s, at, err := l.open()
	if err != nil {
		return err
	}
	return s.shelves.Remove(ctx, at, at.Folder(digest(id)), nil)
}

// IDs returns those of the documents, in order.
func (l Library) IDs(ctx context.Context) (ids []string, err error) {
	s, at, err := l.open()
	if err != nil {
		return nil, err
	}
	err = s.shelves.Read(ctx, at, func(x *shelf.Index) {
		for item := range x.Backward() {
			ids = append(ids, item.Document)
		}
	})
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// Search finds passages, best first.
func (l Library) Search(ctx context.Context, q Query) ([]Hit, error) {
	s, at, err := l.open()
	if err != nil {
		return nil, err
	}
	return s.search(ctx, q, at)
}

type searchInput struct {
	Query string `json:"query" jsonschema:"a question, or the words to look for"`
	Limit int    `json:"limit,omitempty" jsonschema:"how many passages to return: 5 unless given, and at most 20"`
}

type passage struct {
	Document  string `json:"document"`
	Title     string `json:"title,omitempty"`
	Relevance string `json:"relevance"`
	Text      string `json:"text"`
}

func (s *service) searchTool() tool.Tool {
	description := "Search " + s.config.SearchTool + ". Returns the closest passages, which may not hold the answer."
	return tool.New("search_documents", description, func(ctx context.Context, in searchInput) ([]passage, error) {
		if in.Limit <= 0 {
			in.Limit = 5
		}
		hits, err := s.search(ctx, Query{Text: in.Query, Limit: min(in.Limit, 20)}, s.keys.tenantLibrary(tool.CallFrom(ctx).Tenant), s.keys.library())
		passages := make([]passage, len(hits))
		for i, h := range hits {
			passages[i] = passage{h.Document, h.Title, fmt.Sprintf("%.2f", h.Relevance), h.Text}
		}
		return passages, err
	}).ReadOnly()
}
