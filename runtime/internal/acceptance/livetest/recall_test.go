//go:build live

package livetest

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/agenc-go/agenc/core/coretest"
	"github.com/agenc-go/agenc/core/identity"
	"github.com/agenc-go/agenc/memory/embed"
	"github.com/agenc-go/agenc/memory/recall"
	agenc "github.com/agenc-go/agenc/runtime"
	"github.com/agenc-go/agenc/runtime/internal/localmodel"
)

type question struct{ text, answer string }

func readQuestions(t *testing.T, path string) (answerable, unrelated []question, memories []string) {
	data, err := os.ReadFile(path)
	require.NoError(t, err)
	for line := range strings.Lines(string(data)) {
		switch parts := strings.Split(strings.TrimSpace(line), " | "); {
		case strings.HasPrefix(line, "#"):
		case len(parts) == 1:
			unrelated = append(unrelated, question{text: parts[0]})
		default:
			answerable, memories = append(answerable, question{parts[0], parts[1]}), append(memories, parts[1:]...)
		}
	}
	slices.Sort(memories) // so that no tie goes to the answer for its place in the file
	return answerable, unrelated, memories
}

func (q question) place(hits []recall.Hit) int {
	return slices.IndexFunc(hits, func(h recall.Hit) bool { return h.Text == q.answer })
}

func TestRecallOnARealEmbeddingModel(t *testing.T) {
	small, large := localmodel.MiniLM, localmodel.MxbaiLarge
	for _, c := range []struct {
		name     string
		model    localmodel.Embedding
		embedder recall.EmbeddingModel
		floor    float64 // 0 is the default
		bar      float64 // for hybrid recall@5 on paraphrases
	}{
		{"MiniLM/Ollama", small, embed.Ollama(small.Name, embed.BaseURL(server.URL)), 0, 0.8},
		{"MiniLM/OpenAICompatible", small, embed.OpenAICompatible(server.URL, "", small.Name), 0, 0.8},
		{"MxbaiLarge", large, embed.Ollama(large.Name, embed.BaseURL(server.URL)), 0.55, 0.9},
	} {
		t.Run(c.name, func(t *testing.T) {
			require.NoError(t, server.Provide(t.Context(), c.model, os.Stderr))
			config := recall.Config{
				Embedder: &askOnce{EmbeddingModel: c.embedder}, QueryPrefix: c.model.QueryPrefix, MinRelevance: c.floor,
				EmbedWait: time.Minute, // a busy machine must not turn hybrid into keyword
			}
			t.Run("Paraphrases", func(t *testing.T) {
				at5 := measureRecall(t, config, "testdata/recall.txt", 100)
				assert.GreaterOrEqual(t, at5[recall.Hybrid], c.bar)
				assert.GreaterOrEqual(t, at5[recall.Hybrid], at5[recall.Keyword])
				assert.GreaterOrEqual(t, at5[recall.Hybrid], at5[recall.Vector]-0.01) // one near tie may fall otherwise on another CPU
			})
			t.Run("ExactTerms", func(t *testing.T) {
				at5 := measureRecall(t, config, "testdata/exact.txt", 40)
				assert.GreaterOrEqual(t, at5[recall.Hybrid], max(at5[recall.Keyword], at5[recall.Vector]))
			})
		})
	}
}

// askOnce spares the model a question that it has embedded for another mode.
type askOnce struct {
	recall.EmbeddingModel
	replies sync.Map
}

func (e *askOnce) Embed(ctx context.Context, texts []string) ([][]float32, error) {
	key := strings.Join(texts, "\n")
	if vectors, ok := e.replies.Load(key); ok {
		return vectors.([][]float32), nil
	}
	vectors, err := e.EmbeddingModel.Embed(ctx, texts)
	if err == nil {
		e.replies.Store(key, vectors)
	}
	return vectors, err
}

// measureRecall returns each mode's recall@5 on a file of at least that many questions.
func measureRecall(t *testing.T, config recall.Config, path string, questions int) map[recall.Mode]float64 {
	ctx, person := t.Context(), identity.Scope{Caller: agenc.Caller{ID: "kari"}}
	answerable, unrelated, memories := readQuestions(t, path)
	require.GreaterOrEqual(t, len(answerable), questions)
	mem := recall.New(config)
	build(t, agenc.NewAgentBuilder("live").Model(coretest.Script()).Use(mem))
	require.NoError(t, mem.Remember(ctx, person, memories...))
	require.NoError(t, mem.Flush(ctx))
	t.Logf("%d questions and %d unrelated ones, over %d memories", len(answerable), len(unrelated), len(memories))

	search := func(q question, mode recall.Mode) []recall.Hit {
		hits, err := mem.Search(ctx, person, recall.Query{Text: q.text, Mode: mode, Limit: 5})
		require.NoError(t, err)
		return hits
	}
	recallAt5 := map[recall.Mode]float64{}
	for _, mode := range []recall.Mode{recall.Keyword, recall.Vector, recall.Hybrid} {
		var answers, strays []float64 // the relevance of each answer found, and of each unrelated question's best hit
		first := 0
		for _, q := range answerable {
			hits := search(q, mode)
			if i := q.place(hits); i >= 0 {
				answers = append(answers, hits[i].Relevance)
				first += 1 - min(i, 1)
			} else if mode == recall.Hybrid {
				t.Logf("missed: %s", q.text)
			}
		}
		for _, q := range unrelated {
			if hits := search(q, mode); len(hits) > 0 {
				strays = append(strays, hits[0].Relevance)
			}
		}
		recallAt5[mode] = float64(len(answers)) / float64(len(answerable))
		t.Logf("%s: recall@5 %.3f (%d), recall@1 %.3f%s", mode, recallAt5[mode], len(answers), float64(first)/float64(len(answerable)), floors(answers, strays))
	}

	told, distracted := 0, 0
	for _, q := range slices.Concat(answerable, unrelated) {
		found, err := mem.Recall(ctx, person, q.text)
		require.NoError(t, err)
		if q.place(found.Hits) >= 0 {
			told++
		} else if q.answer == "" && len(found.Hits) > 0 {
			distracted++
		}
	}
	t.Logf("the answer reaches the prompt for %d questions, and something does for %d unrelated ones", told, distracted)
	return recallAt5
}

// floors tabulates what each floor on relevance would let through.
func floors(answers, strays []float64) string {
	var table strings.Builder
	for _, floor := range []float64{0.25, 0.3, 0.35, 0.4, 0.5, 0.55, 0.6} {
		reaching := func(scores []float64) int {
			return len(slices.DeleteFunc(slices.Clone(scores), func(s float64) bool { return s < floor }))
		}
		fmt.Fprintf(&table, "\n  floor %.2f keeps %3d answers, and %2d unrelated questions get a hit", floor, reaching(answers), reaching(strays))
	}
	return table.String()
}
