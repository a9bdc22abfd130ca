// Package ledger is a test ledger: a Solana node in memory with the AgenC
// program on it, for developing and testing offline.
//
// [New] makes one, [Ledger.Fund] pays a wallet, and [Ledger.HTTPClient] or [Serve] reaches it as a node.
//
// It is our model of both, and not the real program: its rules are written from
// the program's published interface, and some are guesses. What passes here can
// still be refused on a cluster. docs/chain-ledger.md says what is modelled.
package ledger

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"sync"
	"time"

	"github.com/gagliardetto/solana-go"

	"github.com/agenc-go/agenc/protocol/ledger/internal/rules"
	"github.com/agenc-go/agenc/protocol/ledger/internal/svm"
	"github.com/agenc-go/agenc/protocol/program"
)

const (
	blockTime     = 400 * time.Millisecond
	blockhashLife = 150 // blocks
	slotsInEpoch  = 432_000
	// As on a real cluster, a slot is not a height, so code that confuses them fails here too.
	skippedSlots = 1000

	agencUnits     = 30_000
	installedUnits = 10_000
)

// Config sets a ledger up. The zero Config is a working marketplace at the live program's address.
type Config struct {
	Deployment program.Deployment
	// Protocol edits the program's settings, such as its fee, cooldowns or revision, before anything runs.
	Protocol func(*program.ProtocolConfig)
}

// Ledger is a node whose every transaction is final at once. It is an [net/http.Handler] for
// JSON-RPC and WebSocket subscriptions, is safe for concurrent use, and needs no closing.
//
// The methods that set a test up panic when they are misused.
type Ledger struct {
	at      program.Deployment
	genesis solana.Hash
	started time.Time

	mu       sync.Mutex
	ahead    time.Duration
	accounts map[solana.PublicKey]Account
	programs map[solana.PublicKey]svm.Program
	history  []*record
	landed   map[solana.Signature]*record
	sockets  map[*socket]bool
	lastID   uint64 // of a subscription
}

// New returns a ledger on which the program is configured and ready for agents.
func New(config Config) *Ledger {
	l := &Ledger{
		at:       config.Deployment,
		started:  time.Now(),
		accounts: map[solana.PublicKey]Account{},
		programs: map[solana.PublicKey]svm.Program{},
		landed:   map[solana.Signature]*record{},
		sockets:  map[*socket]bool{},
	}
	_, _ = rand.Read(l.genesis[:]) // it never fails
	for id, standard := range svm.Standard() {
		l.install(id, standard)
	}
	l.install(l.at.ID(), svm.Program{Run: rules.Run, Units: agencUnits})
	l.configure(config)
	return l
}

// Deployment returns where the program is.
func (l *Ledger) Deployment() program.Deployment { return l.at }

// Now returns the ledger's time: that of [time.Now], plus every [Ledger.Advance].
func (l *Ledger) Now() time.Time {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.now()
}

// Advance moves the clock forward, and the block height with it: a minute ages out every blockhash.
func (l *Ledger) Advance(d time.Duration) {
	if d < 0 {
		panic("ledger: time cannot go back")
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ahead += d
}

func (l *Ledger) now() time.Time { return time.Now().Add(l.ahead) }

func (l *Ledger) height() uint64 {
	return 1 + uint64(max(0, l.now().Sub(l.started))/blockTime) + uint64(len(l.history))
}

func (l *Ledger) slot() uint64 { return l.height() + skippedSlots }

// blockhash begins with its height, so that none has to be remembered.
func (l *Ledger) blockhash(height uint64) solana.Hash {
	hash := sha256.Sum256(binary.LittleEndian.AppendUint64(l.genesis[:], height))
	binary.LittleEndian.PutUint64(hash[:], height)
	return hash
}

func (l *Ledger) recent(hash solana.Hash) bool {
	height := binary.LittleEndian.Uint64(hash[:])
	return hash == l.blockhash(height) && l.height() <= height+blockhashLife
}

func (l *Ledger) install(id solana.PublicKey, code svm.Program) {
	l.programs[id] = code
	l.accounts[id] = Account{Lamports: svm.Rent(0), Owner: solana.BPFLoaderProgramID, Executable: true}
}

func (l *Ledger) load(address solana.PublicKey) Account {
	if address != solana.SysVarClockPubkey {
		return l.accounts[address]
	}
	slot := l.slot()
	var data []byte
	for _, field := range []uint64{slot, uint64(l.started.Unix()), slot / slotsInEpoch, slot/slotsInEpoch + 1, uint64(l.now().Unix())} {
		data = binary.LittleEndian.AppendUint64(data, field)
	}
	return svm.Exempt(solana.MustPublicKeyFromBase58("Sysvar1111111111111111111111111111111111111"), data)
}

func (l *Ledger) store(address solana.PublicKey, account Account) {
	if account.Lamports == 0 {
		delete(l.accounts, address)
	} else {
		l.accounts[address] = account
	}
}
