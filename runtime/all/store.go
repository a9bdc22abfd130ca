package all

import (
	"path/filepath"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/kernel/config"
	"github.com/agenc-go/agenc/memory"
	"github.com/agenc-go/agenc/memory/embed"
	"github.com/agenc-go/agenc/memory/recall"
	"github.com/agenc-go/agenc/memory/redis"
	"github.com/agenc-go/agenc/memory/sqlite"
)

// DatabaseFile is the name of the database in the home folder.
const DatabaseFile = "agenc.db"

// Store is the section "store". Without Redis, it is SQLite in the home folder.
type Store struct {
	// Redis is a URL, such as redis://localhost:6379/0.
	Redis       string `json:"redis" validate:"required_with=RedisPrefix"`
	RedisPrefix string `json:"redisPrefix"`
	// EncryptionKey is 32 bytes in hex. A Store is encrypted from its first use or never.
	EncryptionKey secret.Value `json:"encryptionKey" validate:"omitempty,hexadecimal,len=64" hint:"\"openssl rand -hex 32\" makes one"`
}

// Opener describes the Store of c, whose Home is set.
func (c Config) Opener() store.Opener {
	opener := sqlite.File(filepath.Join(c.Home, DatabaseFile))
	switch s := c.Store; {
	case s.RedisPrefix != "":
		opener = redis.URL(s.Redis, redis.Prefix(s.RedisPrefix))
	case s.Redis != "":
		opener = redis.URL(s.Redis)
	}
	if key := c.Store.EncryptionKey; key != "" {
		return memory.Encrypted(opener, string(key))
	}
	return opener
}

func addStore(a *Assembly, c Config) { a.Store(c.Opener()) }

// Memory is the section "memory".
type Memory struct {
	recall.Config
	// Embeddings lets search go by meaning. Its provider is openai or ollama.
	Embeddings *Model `json:"embeddings"`
}

// Validate checks the embedding model.
func (m Memory) Validate() error {
	if m.Embeddings == nil {
		return m.Config.Validate()
	}
	if provider, name := m.Embeddings.split(); provider != "openai" && provider != "ollama" || name == "" {
		return config.Errorf("embeddings", "it must be openai:NAME or ollama:NAME")
	}
	return nil
}

func addMemory(a *Assembly, c Config) {
	if c.Memory == nil {
		return
	}
	a.fail(c.Memory.Validate())
	section := c.Memory.Config
	if m := c.Memory.Embeddings; m != nil {
		switch provider, name := m.split(); {
		case provider == "ollama":
			section.Embedder = embed.Ollama(name, embed.BaseURL(m.Address()))
		case m.Address() != "":
			section.Embedder = embed.OpenAICompatible(m.Address(), m.key(), name)
		default:
			section.Embedder = embed.OpenAI(m.key(), name)
		}
	}
	a.Use(recall.New(section))
}
