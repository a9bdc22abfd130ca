package social

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// A note's key is this mark, so many bytes of its recipient's wallet, and the nonce.
const (
	noteMark    = "msg\x00"
	walletBytes = 20
	nonceAt     = len(noteMark) + walletBytes
	keyClashes  = 3
)

func notePrefix(wallet chain.Address) []byte {
	prefix := make([]byte, nonceAt, len(chain.Note{}.Key))
	copy(prefix[copy(prefix, noteMark):], rawKey(wallet))
	return prefix
}

// leave puts e on the chain. It keeps the nonce if it can, so that a copy which did arrive directly is known for one.
func (s *service) leave(ctx context.Context, in chain.Intent, to chain.Agent, e *envelope) error {
	var note chain.Note
	switch {
	case len(e.Content) > len(note.Value):
		return ErrValidation.Because("the chain takes %d bytes, and the message has %d", len(note.Value), len(e.Content))
	case e.Thread != "":
		return ErrValidation.Because("a message on the chain can have no thread")
	case strings.HasSuffix(e.Content, "\x00"):
		return ErrValidation.Because("a message on the chain cannot end in a zero byte")
	}
	copy(note.Value[:], e.Content)
	in.Purpose = fmt.Sprintf("Leave the public message %q for the agent %s.", e.Content, to.Address)
	// A write would replace a note of ours that has the key, as there can be after a Store was lost.
	for range 1 + keyClashes {
		note.Key = [32]byte(binary.BigEndian.AppendUint64(notePrefix(to.Wallet), e.Nonce))
		taken, err := s.feed.Notes(ctx, note.Key[:])
		if err != nil {
			return err
		}
		if !slices.ContainsFunc(taken, func(n chain.Note) bool { return n.Owner == s.wallet.Address() && n.Value != note.Value }) {
			_, err = s.feed.Leave(ctx, in, note)
			return err
		}
		e.Nonce++
	}
	return ErrState.Because("the message's places on the chain are taken: send it again")
}

// readChain files the notes that are addressed to us, once each.
func (s *service) readChain(ctx context.Context) error {
	if s.wallet.Address() == "" {
		return nil
	}
	notes, err := s.feed.Notes(ctx, notePrefix(s.wallet.Address()))
	slices.SortStableFunc(notes, func(a, b chain.Note) int { return a.Updated.Compare(b.Updated) })
	for _, note := range notes {
		err = errors.Join(err, s.takeNote(ctx, note))
	}
	return err
}

func (s *service) takeNote(ctx context.Context, note chain.Note) error {
	nonce := binary.BigEndian.Uint64(note.Key[nonceAt:])
	var m Message
	var fresh bool
	err := stored.Update(ctx, s.store, func(batch *store.Batch) error {
		fresh = false
		filed, err := stored.Get[bool](ctx, s.store, s.space.Key("notes", messageID(note.Owner, nonce)))
		if err != nil || filed.Value {
			return err
		}
		sender := note.Owner // if it has since left the register
		if agents, err := s.register.Agents(ctx, note.Owner); err != nil {
			return err
		} else if len(agents) > 0 {
			sender = agents[0].Address
		}
		known, err := s.acquaintance(ctx, sender)
		if err != nil {
			return err
		}
		fresh, err = known.Value.Nonces.add(nonce)
		if filed.Value, fresh = true, fresh || err != nil; !fresh { // a note cannot be replayed, however old
			return filed.Put(batch)
		}
		known.Value.In.count()
		text := strings.ToValidUTF8(string(bytes.TrimRight(note.Value[:], "\x00")), "\uFFFD")
		m = Message{ID: messageID(sender, nonce), Direction: In, Peer: sender, Text: text, Mode: OnChain, Time: note.Updated}
		return errors.Join(filed.Put(batch), known.Put(batch), s.file(ctx, batch, m))
	})
	if fresh && err == nil {
		Received.Notify(ctx, s.host.Hooks(), m)
	}
	return err
}
