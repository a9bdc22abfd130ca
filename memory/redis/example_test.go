package redis_test

import (
	"context"
	"fmt"

	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/memory/redis"
)

// An agent opens the Store, and learns its password so as to mask it. Neither
// that nor refusing a faulty URL takes a server.
func ExampleURL() {
	opener := redis.URL("rediss://agent:correct-horse@redis.example.com:6379/0", redis.Prefix("staging:"))
	var secrets secret.Set
	secrets.Add(opener.(secret.Holder).Secrets()...)
	fmt.Println(secrets.Redact("AUTH agent correct-horse"))

	_, err := redis.URL("agent:correct-horse@redis.example.com:6379").Open(context.Background())
	fmt.Println(err)
	// Output:
	// AUTH agent [redacted]
	// the Redis URL has no scheme: write it as redis://user:password@host:6379/0
}
