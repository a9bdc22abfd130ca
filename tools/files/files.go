// Package files gives an agent tools to read, search and change files, confined to the allowed folders.
//
//	builder.Use(files.Module(dir)).Allow("edit_file")
//
// [Module] offers all of them, and [Tools] those that need no Store, as a list to
// choose from. Reading needs no approval, and changing does unless the agent allows it.
// A path that leads outside, by ".." or by a link, is refused.
package files

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"unicode/utf8"

	"github.com/agenc-go/agenc/core/tool"
	"github.com/agenc-go/agenc/tools/internal/checked"
	"github.com/agenc-go/agenc/tools/internal/confine"
)

// Option changes what the tools may do.
type Option func(*folder)

// Roots allows more folders beside the working one. The model reaches them by absolute paths.
func Roots(dirs ...string) Option { return func(f *folder) { f.others = append(f.others, dirs...) } }

// Hidden keeps the tools from paths inside the allowed folders, such as the folder of the agent's database.
func Hidden(paths ...string) Option { return func(f *folder) { f.hidden = append(f.hidden, paths...) } }

// EnableDelete adds the delete tool, and lets a patch delete files.
func EnableDelete() Option { return func(f *folder) { f.deletes = true } }

// MaxRead limits the bytes of text that one call returns. The default, 24,000,
// lies below the agent's cap on a result, so that the note on how to read on reaches the model.
func MaxRead(bytes int) Option { return func(f *folder) { f.maxRead = bytes } }

// MaxFile limits what is handled whole: the content of a write, a file that is
// edited, the files of a patch together, and an image or PDF. The default is 10 MiB.
func MaxFile(bytes int) Option { return func(f *folder) { f.maxFile = bytes } }

// MaxEntries limits the entries that list_dir reads from a folder. The default is 10,000.
func MaxEntries(n int) Option { return func(f *folder) { f.maxEntries = n } }

// Tools returns the file tools that keep no state: all but edit_file and
// apply_patch, which [Module] adds. They reach only what is inside dir, and those
// that write need approval unless the agent allows them. A missing dir is
// reported when the agent is built.
func Tools(dir string, options ...Option) []tool.Tool { return newFolder(dir, options).tools() }

// settings are what the options set.
type settings struct {
	roots                        confine.Roots
	others, hidden               []string
	deletes                      bool
	maxRead, maxFile, maxEntries int
}

// folder is what the tools share.
type folder struct {
	settings
	ledger   *ledger     // nil outside a Module
	changing *sync.Mutex // so that no other session writes between a check and its change
}

func newFolder(dir string, options []Option) *folder {
	f := &folder{settings: settings{maxRead: 24_000, maxFile: 10 << 20, maxEntries: 10_000}, changing: new(sync.Mutex)}
	for _, option := range options {
		option(f)
	}
	f.roots = confine.New(dir, f.others...).Hiding(f.hidden...)
	return f
}

func (f *folder) tools() []tool.Tool {
	tools := []tool.Tool{
		checked.Tool(reader(f, "read_file", "Read a text file, an image or a PDF.", f.read).Essential(), f.Validate), // for the whole set
		reader(f, "list_dir", "List the files in a folder.", f.list).Essential(),
		writer(f, "write_file", "Create or replace a file.", f.write, f.writes).Previews(f.previewWrite).Idempotent().Essential(),
		writer(f, "append_file", "Add to the end of a file.", f.append, f.writes).Previews(f.previewAppend).Class(tool.Reversible),
		reader(f, "stat", "Tell a path's type, size and time of change.", f.stat),
		writer(f, "mkdir", "Create a folder, with its parents.", f.mkdir, f.makes).Class(tool.Reversible).Idempotent(),
		writer(f, "move", "Move or rename a file or folder.", f.move, f.moves).Previews(f.previewMove),
		reader(f, "glob", "Find files by name.", f.glob),
		reader(f, "grep", "Search the text of files.", f.grep),
	}
	if f.deletes {
		tools = append(tools, writer(f, "delete", "Delete a file or folder.", f.delete, f.removes).Previews(f.previewDelete).Idempotent())
	}
	if f.ledger != nil {
		tools = append(tools,
			writer(f, "edit_file", "Replace text in a file that you have read.", f.edit, f.edits).Previews(f.previewEdit).Idempotent(),
			patchTool{writer(f, "apply_patch", "Apply a unified diff to one or more files: all of it, or none.", f.patch, f.patches).Previews(f.previewPatch).Idempotent(), f},
		)
	}
	return tools
}

func reader[In interface{ path() string }, Out any](f *folder, name, description string, run func(context.Context, In) (Out, error)) tool.Func[In] {
	return system(f, name, description, run).ReadOnly().
		Touches(func(in In) (tool.Footprint, error) { return f.roots.Reads(in.path()) })
}

func writer[In any](f *folder, name, description string, run func(context.Context, In) (string, error), touches func(In) (tool.Footprint, error)) tool.Func[In] {
	return system(f, name, description, run).Class(tool.Destructive).NeedsApproval().Touches(touches)
}

func system[In, Out any](f *folder, name, description string, run func(context.Context, In) (Out, error)) tool.Func[In] {
	return tool.New(name, description, func(ctx context.Context, in In) (out Out, err error) {
		if err := ctx.Err(); err != nil {
			return out, err
		}
		return run(ctx, in)
	}).Local().Family("system").Moves(func(dir string) tool.Tool {
		moved := f.in(dir).tools()
		return moved[slices.IndexFunc(moved, func(t tool.Tool) bool { return t.Spec().Name == name })]
	})
}

// in returns f with another working folder.
func (f *folder) in(dir string) *folder {
	moved := *f
	moved.roots = confine.New(dir, f.others...).Hiding(f.hidden...)
	return &moved
}

// Validate reports what would fail every call.
func (s settings) Validate() error {
	return errors.Join(s.roots.Validate(),
		atLeast("MaxRead", s.maxRead, utf8.UTFMax),
		atLeast("MaxFile", s.maxFile, 1),
		atLeast("MaxEntries", s.maxEntries, 1))
}

func atLeast(option string, value, least int) error {
	if value < least {
		return fmt.Errorf("files.%s is %d: make it at least %d", option, value, least)
	}
	return nil
}
