// Package panics keeps a panic in a module's code from ending the program.
package panics

import (
	"errors"
	"fmt"
	"runtime/debug"
)

// caught keeps the stack out of the message, which users see, and for the log.
type caught struct {
	value any
	stack []byte
}

func (c *caught) Error() string { return fmt.Sprint("panic: ", c.value) }

// Contain turns a panic in f into an error.
func Contain(f func() error) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = &caught{value, debug.Stack()}
		}
	}()
	return f()
}

// Stack returns where err was a panic, or "" if it was none.
func Stack(err error) string {
	if c, ok := errors.AsType[*caught](err); ok {
		return string(c.stack)
	}
	return ""
}
