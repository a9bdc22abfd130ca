package bridgetest

import (
	"context"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gagliardetto/solana-go"
	"github.com/stretchr/testify/assert"

	"github.com/agenc-go/agenc/bridges/x402"
	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/module"
	"github.com/agenc-go/agenc/protocol"
	"github.com/agenc-go/agenc/protocol/litesvm"
	"github.com/agenc-go/agenc/protocol/node"
	"github.com/agenc-go/agenc/protocol/wallet"
)

const devnetGenesis = "EtWTRABZaYq6iMfeYKouRu166VU2xqa1wcaWoxPkrZBG"

var usdc = solana.MustPublicKeyFromBase58("4zMMC9srt5Ri5X14GAgXhaHii3GnPAEERYPJgZJDncDU")

// bazaar is LiteSVM under devnet's name, with a token, a buyer who has a million units of it, a payee and a fee payer.
type bazaar struct {
	*site
	svm             *litesvm.Chain
	rpc             string
	key             *counted
	payee, feePayer solana.PrivateKey
	cfg             x402.Config
	more            []func() module.Module
	buyer           *x402.Buyer
}

type counted struct {
	wallet.Signer
	signatures atomic.Int32
}

func (c *counted) Sign(ctx context.Context, message []byte) (solana.Signature, error) {
	c.signatures.Add(1)
	return c.Signer.Sign(ctx, message)
}

func newBazaar(t *testing.T) *bazaar {
	t.Parallel()
	b := &bazaar{svm: litesvm.Start(t), key: &counted{Signer: wallet.NewKey()}, payee: solana.NewWallet().PrivateKey, feePayer: solana.NewWallet().PrivateKey}
	b.rpc = litesvm.Node(func(r litesvm.Request) litesvm.Reply {
		if r.Method == "getGenesisHash" {
			return litesvm.Reply{Result: json.RawMessage(`"` + devnetGenesis + `"`)}
		}
		return b.svm.Answer(r)
	}).Serve(t)
	mint := make([]byte, 82)
	mint[44], mint[45] = 6, 1
	b.svm.Set(node.Account{Address: usdc, Owner: solana.TokenProgramID, Lamports: 10_000_000, Data: mint})
	b.give(b.key.PublicKey(), 1_000_000)
	b.give(b.payee.PublicKey(), 0)
	b.svm.Fund(b.feePayer.PublicKey(), chain.SOL)
	b.cfg = x402.Config{Hosts: []string{"127.0.0.1"}, Poll: tick, Tokens: map[chain.Address]x402.Cap{wallet.Address(usdc): {PerPayment: 2000, PerDay: 5000}}}
	b.site = newSite(t, func() []module.Module {
		b.buyer = x402.NewBuyer(b.cfg)
		modules := []module.Module{protocol.New(protocol.Config{RPC: node.Config{URLs: []string{b.rpc}}, Signer: b.key}), b.buyer}
		for _, m := range b.more {
			modules = append(modules, m())
		}
		return modules
	})
	return b
}

func tokenAccount(owner solana.PublicKey) solana.PublicKey {
	account, _, _ := solana.FindAssociatedTokenAddress(owner, usdc) // it cannot fail for these seeds
	return account
}

func (b *bazaar) give(owner solana.PublicKey, units uint64) {
	data := make([]byte, 165)
	copy(data, binary.LittleEndian.AppendUint64(slices.Concat(usdc.Bytes(), owner.Bytes()), units))
	data[108] = 1
	b.svm.Set(node.Account{Address: tokenAccount(owner), Owner: solana.TokenProgramID, Lamports: 10_000_000, Data: data})
}

func (b *bazaar) earned() uint64 {
	accounts := must(must(node.New(node.Config{URLs: []string{b.rpc}})).Accounts(b.Context(), tokenAccount(b.payee.PublicKey())))
	return binary.LittleEndian.Uint64(accounts[0].Data[64:])
}

func (b *bazaar) states() (states []x402.State) {
	for _, p := range must(b.buyer.Payments(b.Context(), "")) {
		states = append(states, p.State)
	}
	return states
}

// stall is a seller that is its own facilitator. It is written from the protocol's description, and shares no code with the bridge.
type stall struct {
	*bazaar
	version                     int
	price                       uint64
	scheme, network, mint, memo string
	// after, if set, answers in place of the resource. With hoard the payment is not submitted.
	after    http.HandlerFunc
	hoard    bool
	payments atomic.Int32
}

func (b *bazaar) stall(version int, adjust func(*stall)) (*stall, string) {
	s := &stall{bazaar: b, version: version, price: 1500, scheme: "exact", network: []string{1: "solana-devnet", 2: x402.Devnet}[version], mint: usdc.String()}
	if adjust != nil {
		adjust(s)
	}
	server := httptest.NewServer(s)
	b.Cleanup(server.Close)
	return s, server.URL + "/report?token=private"
}

func (s *stall) offer() string {
	return fmt.Sprintf(`{"scheme":%q,"network":%q,%q:"%d","asset":%q,"payTo":%q,"maxTimeoutSeconds":60,"extra":{"feePayer":%q,"memo":%q,"own":1}}`,
		s.scheme, s.network, []string{1: "maxAmountRequired", 2: "amount"}[s.version], s.price, s.mint, s.payee.PublicKey(), s.feePayer.PublicKey(), s.memo)
}

func (s *stall) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	header := r.Header.Get([]string{1: "X-PAYMENT", 2: "PAYMENT-SIGNATURE"}[s.version])
	if terms := fmt.Sprintf(`{"x402Version":%d,"resource":{"url":"here"},"accepts":[{"scheme":"upto","amount":5},%s]}`, s.version, s.offer()); header == "" {
		if s.version == 2 {
			w.Header().Set("PAYMENT-REQUIRED", base64.StdEncoding.EncodeToString([]byte(terms)))
			terms = "{}"
		}
		http.Error(w, terms, http.StatusPaymentRequired)
		return
	}
	s.payments.Add(1)
	var p struct {
		X402Version     int
		Scheme, Network string
		Accepted        json.RawMessage
		Payload         struct{ Transaction string }
	}
	assert.NoError(s, json.Unmarshal(must(base64.StdEncoding.DecodeString(header)), &p))
	if assert.Equal(s, s.version, p.X402Version); s.version == 2 {
		assert.JSONEq(s, s.offer(), string(p.Accepted))
	} else {
		assert.Equal(s, []string{"exact", s.network}, []string{p.Scheme, p.Network})
	}
	tx := must(solana.TransactionFromBase64(p.Payload.Transaction))
	assert.NoError(s, s.check(tx))
	if tx.Signatures[0] = must(s.feePayer.Sign(must(tx.Message.MarshalBinary()))); !s.hoard {
		s.svm.Answer(litesvm.Request{Method: "sendTransaction", Params: []json.RawMessage{
			must(json.Marshal(tx.MustToBase64())), json.RawMessage(`{"encoding":"base64","skipPreflight":true}`),
		}})
	}
	if s.after != nil {
		s.after(w, r)
		return
	}
	fmt.Fprint(w, "The report.")
}

// check holds a transaction to the rules of the exact scheme.
func (s *stall) check(tx *solana.Transaction) error {
	m, owner := tx.Message, s.key.PublicKey()
	if !m.IsVersioned() || len(m.Instructions) != 4 || len(tx.Signatures) != 2 || m.AccountKeys[0] != s.feePayer.PublicKey() {
		return errors.New("it is not four instructions that the fee payer pays for")
	}
	var shape []string
	for _, ix := range m.Instructions {
		if slices.Contains(ix.Accounts, 0) {
			return errors.New("the fee payer appears in an instruction")
		}
		shape = append(shape, m.AccountKeys[ix.ProgramIDIndex].String())
		for _, account := range ix.Accounts {
			shape = append(shape, m.AccountKeys[account].String())
		}
	}
	limit, price, transfer, memo := m.Instructions[0].Data, m.Instructions[1].Data, []byte(m.Instructions[2].Data), string(m.Instructions[3].Data)
	switch {
	case fmt.Sprint(shape) != fmt.Sprint([]solana.PublicKey{
		solana.ComputeBudget, solana.ComputeBudget, solana.TokenProgramID, tokenAccount(owner), usdc, tokenAccount(s.payee.PublicKey()), owner, solana.MemoProgramID,
	}):
		return fmt.Errorf("its programs and accounts are %v", shape)
	case limit[0] != 2 || price[0] != 3 || binary.LittleEndian.Uint64(price[1:]) > 5_000_000:
		return errors.New("its compute budget is wrong")
	case !slices.Equal(transfer, append(binary.LittleEndian.AppendUint64([]byte{12}, s.price), 6)):
		return errors.New("it is no TransferChecked of the price")
	case s.memo != memo && (s.memo != "" || !regexp.MustCompile(`^[0-9a-f]{32}$`).MatchString(memo)):
		return fmt.Errorf("its memo is %q", memo)
	case !tx.Signatures[0].IsZero() || !tx.Signatures[1].Verify(owner, must(m.MarshalBinary())):
		return errors.New("it is not signed by the owner alone")
	}
	return nil
}
