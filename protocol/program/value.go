// Package program is the AgenC program's wire format: every instruction,
// account, event and error of revision 5, and how its addresses derive.
//
// [Decode] reads an account. A [Deployment] derives addresses, and [Deployment.Build] makes an instruction.
// It checks none of the program's rules and sends nothing: for that, see package client.
package program

//go:generate go run ../internal/bindgen $AGENC_PROTOCOL_DATA/agenc_coordination.json .

import (
	"errors"
	"fmt"
	"iter"
	"sync"

	"github.com/agenc-go/agenc/core/chain"
)

// Revision is the only surface revision that these bindings describe.
const Revision = 5

// Errors of decoding.
var (
	// ErrForeign means that the bytes are not those of the type, or of any that the program has.
	ErrForeign = errors.New("unknown discriminator")
	// ErrMalformed means that the bytes begin as those of a type, but are not a value of it.
	ErrMalformed = errors.New("malformed")
)

// Value is a pointer to an [Instruction], an [Account] or an [Event].
type Value interface {
	// Layout describes the type. It is shared, and works on a nil pointer.
	Layout() *Layout
	move(*codec)
}

// Instruction is a call of the program: its Accounts, and then its arguments.
type Instruction interface {
	Value
	isInstruction()
}

// Account is data that the program keeps.
type Account interface {
	Value
	isAccount()
}

// Event is something that the program announces in its log.
type Event interface {
	Value
	isEvent()
}

// Layout is what the IDL says of a type.
type Layout struct {
	Name          string
	Discriminator [8]byte
	Roles         []Role // of an instruction
	make          func() Value
}

// Encode returns v's discriminator and fields, without the padding that an account may have.
func Encode(v Value) ([]byte, error) {
	c := codec{data: make([]byte, 0, 256)}
	c.raw(v.Layout().Discriminator[:])
	if v.move(&c); c.problem != "" {
		return nil, fmt.Errorf("%w %s: %s", chain.ErrInvalid, v.Layout().Name, c.problem)
	}
	return c.data, nil
}

// Decode reads data as a T, and ignores what follows it.
//
//	task, err := program.Decode[program.Task](data)
func Decode[T any, P interface {
	*T
	Value
}](data []byte) (*T, error) {
	return decode(data, P(new(T)))
}

// readers spares each decoding an allocation.
var readers = sync.Pool{New: func() any { return new(codec) }}

func decode[V Value](data []byte, v V) (none V, _ error) {
	layout := v.Layout()
	if len(data) >= 8 && [8]byte(data) != layout.Discriminator {
		return none, fmt.Errorf("%w: this is no %s", ErrForeign, layout.Name)
	}
	c := readers.Get().(*codec)
	*c = codec{data: data[min(8, len(data)):], reading: true}
	if len(data) < 8 {
		c.fail(cutShort)
	}
	v.move(c)
	problem := c.problem
	c.data = nil
	if readers.Put(c); problem != "" {
		return none, fmt.Errorf("%w %s of %d bytes: %s", ErrMalformed, layout.Name, len(data), problem)
	}
	return v, nil
}

// DecodeAccount reads any account.
func DecodeAccount(data []byte) (Account, error) { return decodeAny[Account](data, accountLayouts[:]) }

// DecodeEvent reads any event.
func DecodeEvent(data []byte) (Event, error) { return decodeAny[Event](data, eventLayouts[:]) }

// DecodeInstruction reads the arguments of any instruction. [Deployment.Parse] reads its accounts too.
func DecodeInstruction(data []byte) (Instruction, error) {
	return decodeAny[Instruction](data, instructionLayouts[:])
}

func decodeAny[V Value](data []byte, layouts []Layout) (none V, _ error) {
	for i := range layouts {
		if len(data) >= 8 && [8]byte(data) == layouts[i].Discriminator {
			return decode(data, layouts[i].make().(V))
		}
	}
	return none, fmt.Errorf("%w %x", ErrForeign, data[:min(8, len(data))])
}

// Accounts yields a new value of each account.
func Accounts() iter.Seq[Account] { return zeros[Account](accountLayouts[:]) }

func zeros[V Value](layouts []Layout) iter.Seq[V] {
	return func(yield func(V) bool) {
		for i := range layouts {
			if !yield(layouts[i].make().(V)) {
				return
			}
		}
	}
}
