package storetest_test

import (
	"context"
	"testing"

	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/memstore"
	"github.com/agenc-go/agenc/memory/storetest"
)

type inMemory struct{}

func (inMemory) Open(context.Context) (store.Store, error) { return memstore.New(), nil }

func TestTheStoreInMemoryConforms(t *testing.T) {
	storetest.TestStore(t, func(*testing.T) store.Opener { return inMemory{} })
}
