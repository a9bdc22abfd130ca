package protocol

import (
	"context"
	"errors"
	"fmt"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/secret"
	"github.com/agenc-go/agenc/protocol/content"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/send"
	"github.com/agenc-go/agenc/protocol/wallet"
)

// Config says which cluster to use, and as whom. Only RPC.URLs is required.
type Config struct {
	RPC node.Config `json:"rpc"`
	// Program is the marketplace's address, if it is not the live one.
	Program chain.Address `json:"program"`

	// KeyFile is a key file of the Solana CLI. With neither it nor a Signer, the chain can only be read.
	KeyFile string        `json:"keyFile"`
	Signer  wallet.Signer `json:"-" validate:"-"`
	// Agent is the one that the wallet acts as, if it has registered several.
	Agent chain.Address `json:"agent"`

	// The moderator passes the tasks that we post, and must be an attestor. By default it is our own wallet.
	ModeratorKeyFile string        `json:"moderatorKeyFile"`
	Moderator        wallet.Signer `json:"-" validate:"-"`

	Limits  send.Limits   `json:"limits"`
	Content ContentConfig `json:"content"`

	// NoTools keeps the chain from the model. Other modules still reach it.
	NoTools bool `json:"noTools"`
}

// ContentConfig says where job specs, answers and skills are kept. Give one of Dir, URL and Own.
type ContentConfig struct {
	Dir string `json:"dir"`
	// URL answers GET and PUT at URL/hash, the latter with Token.
	URL   string        `json:"url" validate:"omitempty,http_url"`
	Token secret.Value  `json:"token"`
	Own   chain.Content `json:"-" validate:"-"`
	// Mirrors are further URLs to read from.
	Mirrors []string `json:"mirrors" validate:"dive,http_url"`
}

// Secrets implements [secret.Holder].
func (c Config) Secrets() []secret.Value { return append(c.RPC.Secrets(), c.Content.Token) }

// Validate reports every mistake, those in the key files too.
func (c Config) Validate() error {
	_, err := c.parse()
	return err
}

// parsed is a Config that has been checked.
type parsed struct {
	node              *node.Pool
	program, agent    solana.PublicKey
	signer, moderator wallet.Signer
	content           chain.Content
}

func (c Config) parse() (p parsed, _ error) {
	var errs [7]error
	p.node, errs[0] = node.New(c.RPC)
	p.program, errs[1] = optionalAddress("program", c.Program)
	p.agent, errs[2] = optionalAddress("agent", c.Agent)
	p.signer, errs[3] = signerOf("keyFile", c.KeyFile, c.Signer)
	p.moderator, errs[4] = signerOf("moderatorKeyFile", c.ModeratorKeyFile, c.Moderator)
	p.content, errs[5] = c.Content.open()
	errs[6] = c.Limits.Validate()
	return p, errors.Join(errs[:]...)
}

func optionalAddress(field string, address chain.Address) (key solana.PublicKey, err error) {
	if address == "" {
		return key, nil
	}
	if key, err = wallet.ParseAddress(address); err != nil {
		err = fmt.Errorf("%s: %w", field, err)
	}
	return key, err
}

func signerOf(field, path string, own wallet.Signer) (wallet.Signer, error) {
	switch {
	case path == "":
		return own, nil
	case own != nil:
		return nil, fmt.Errorf("%s: give either it or a signer", field)
	}
	key, err := wallet.ReadKey(path)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", field, err)
	}
	return key, nil
}

func (c ContentConfig) open() (chain.Content, error) {
	var own, mirrors []chain.Content
	if c.Own != nil {
		own = append(own, c.Own)
	}
	if c.Dir != "" {
		own = append(own, content.Dir(c.Dir))
	}
	if c.URL != "" {
		own = append(own, content.HTTP{URL: c.URL, Token: c.Token})
	}
	if len(own) > 1 {
		return nil, errors.New("content: give only one of dir, url and a store of your own")
	}
	for _, url := range c.Mirrors {
		mirrors = append(mirrors, content.HTTP{URL: url})
	}
	return content.Mirrored(append(own, noContent{})[0], mirrors...), nil
}

type noContent struct{}

const mendContent = "no content store is configured: set content.url or content.dir"

func (noContent) Put(context.Context, []byte) (string, error) {
	return "", fmt.Errorf("%w request: %s", chain.ErrInvalid, mendContent)
}

func (noContent) Get(context.Context, chain.Hash) ([]byte, error) {
	return nil, fmt.Errorf("%w: %s", chain.ErrNotFound, mendContent)
}
