package recall

import (
	"cmp"
	"context"
	"errors"
	"time"
)

// Config is the memory's section of an agent's settings. A zero field takes the default that its comment gives.
type Config struct {
	// Embedder lets search go by meaning. Without one it goes by keyword, and no text leaves the process for it.
	Embedder EmbeddingModel `json:"-" validate:"-"`
	// QueryPrefix and PassagePrefix go before each text, for models that were trained with them.
	QueryPrefix   string `json:"queryPrefix"`
	PassagePrefix string `json:"passagePrefix"`
	// EmbedWait is the longest that a reply waits for the embedder: 2 s.
	EmbedWait time.Duration `json:"embedWait" validate:"gte=0"`

	// Tokens is the most that recall adds to one run, at four characters each: 2,000.
	Tokens int `json:"tokens" validate:"omitempty,gte=100" hint:"one memory takes about 50"`
	// MinRelevance is the least relevance at which a hit is recalled: 0.3. It depends on the embedding model.
	MinRelevance float64 `json:"minRelevance" validate:"gte=0,lte=1"`
	// MinKeywordRelevance is the same for a hit that was judged by its words alone: 0.3.
	MinKeywordRelevance float64 `json:"minKeywordRelevance" validate:"gte=0,lte=1"`

	// Workspace is the folder of MEMORY.md. Without one, no file is read or written.
	Workspace string `json:"workspace" validate:"required_with=DailyLogs" hint:"daily logs need a folder"`
	// DailyLogs writes each turn to the workspace, unencrypted.
	DailyLogs bool `json:"dailyLogs"`
	// SearchTool says what the documents are about, and gives the agent search_documents.
	SearchTool string `json:"searchTool"`

	// NoSummaries spares the requests to the model at the end of a session.
	NoSummaries bool `json:"noSummaries"`
	// Salience says how much a message matters, from 0 to 1. By default a longer one matters more.
	Salience func(text string) float64 `json:"-"`
	// Extractor finds the facts in a conversation that is over. By default the agent's model does.
	Extractor func(ctx context.Context, transcript string) ([]Fact, error) `json:"-"`

	// Queue is how many turns may wait to be stored, beyond which they are dropped: 1,024.
	Queue int `json:"queue" validate:"gte=0"`
	// CacheBytes is roughly the memory for search indexes: 256 MiB.
	CacheBytes int `json:"cacheBytes" validate:"gte=0"`
}

// Validate reports what is wrong with the embedder's own settings.
func (c Config) Validate() error {
	if c.Embedder != nil && c.Embedder.Name() == "" {
		return errors.New("the embedding model has no name: give one, since it tags the vectors")
	}
	if checked, ok := c.Embedder.(interface{ Validate() error }); ok {
		return checked.Validate()
	}
	return nil
}

func (c Config) withDefaults() Config {
	c.EmbedWait = cmp.Or(c.EmbedWait, 2*time.Second)
	c.Tokens = cmp.Or(c.Tokens, 2000)
	c.MinRelevance = cmp.Or(c.MinRelevance, 0.3)
	c.MinKeywordRelevance = cmp.Or(c.MinKeywordRelevance, 0.3)
	c.Queue = cmp.Or(c.Queue, 1024)
	c.CacheBytes = cmp.Or(c.CacheBytes, 256<<20)
	if c.Salience == nil {
		c.Salience = func(text string) float64 { return 0.3 + float64(len(text))/2000 }
	}
	return c
}
