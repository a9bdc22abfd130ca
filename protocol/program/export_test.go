package program

import "iter"

// Instructions yields a new value of each instruction.
func Instructions() iter.Seq[Instruction] { return zeros[Instruction](instructionLayouts[:]) }

// Events yields a new value of each event.
func Events() iter.Seq[Event] { return zeros[Event](eventLayouts[:]) }
