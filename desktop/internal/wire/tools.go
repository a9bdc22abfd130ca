package wire

import (
	"reflect"
	"time"
)

// Tool declares one of the guest's tools.
type Tool struct {
	Name, Description string
	Input             reflect.Type
	Timeout           time.Duration
	ReadOnly, Keyed   bool // either may be repeated
}

const brief = 30 * time.Second

// Tools are all of them. The manager offers each before any guest exists.
var Tools = []Tool{
	{"screenshot", "Look at the desktop's screen.", reflect.TypeFor[None](), brief, true, false},
	{"screen_size", "Get the screen's width and height in pixels.", reflect.TypeFor[None](), brief, true, false},
	{"mouse_click", "Click at a point of the screen.", reflect.TypeFor[Click](), brief, false, false},
	{"mouse_move", "Move the pointer.", reflect.TypeFor[Point](), brief, false, false},
	{"mouse_drag", "Drag from one point to another.", reflect.TypeFor[Drag](), brief, false, false},
	{"mouse_scroll", "Turn the wheel where the pointer is.", reflect.TypeFor[Scroll](), brief, false, false},
	{"keyboard_type", "Type text into the focused window.", reflect.TypeFor[Text](), 5 * time.Minute, false, false},
	{"keyboard_key", "Press a key or a combination.", reflect.TypeFor[Key](), brief, false, false},
	{"window_list", "List the desktop's windows.", reflect.TypeFor[None](), brief, true, false},
	{"window_focus", "Bring a window to the front, and give it the keyboard.", reflect.TypeFor[Window](), brief, false, false},
	{"clipboard_get", "Read the clipboard's text.", reflect.TypeFor[None](), brief, true, false},
	{"clipboard_set", "Put text on the clipboard.", reflect.TypeFor[Text](), brief, false, false},
	{"bash", "Run a command on the desktop, with no terminal or input, and wait for it. For a window or a server, use desktop_process_start.", reflect.TypeFor[Bash](), 10 * time.Minute, false, false},
	{"process_start", "Start a program on the desktop, such as xterm, and leave it running.", reflect.TypeFor[Start](), brief, false, true},
	{"process_status", "Get a process's state and the end of its log.", reflect.TypeFor[Process](), brief, true, false},
	{"process_stop", "Stop a process and its children.", reflect.TypeFor[Stop](), 2 * brief, false, true},
	{"text_editor", "View or change a text file on the desktop.", reflect.TypeFor[Edit](), brief, false, false},
	{"video_start", "Begin recording the screen as an MP4.", reflect.TypeFor[Video](), brief, false, false},
	{"video_stop", "End the recording, and get its path.", reflect.TypeFor[None](), 2 * brief, false, false},
	{"mcp_tools", "List the tools of a server on the desktop, with their arguments.", reflect.TypeFor[Server](), 2 * time.Minute, true, false},
	{"mcp_call", "Call a tool that desktop_mcp_tools has listed.", reflect.TypeFor[ServerCall](), 5 * time.Minute, false, false},
}

type (
	// None is the input of a tool that takes none.
	None struct{}
	// Point is a pixel, from the top left.
	Point struct {
		X int `json:"x"`
		Y int `json:"y"`
	}
	// Click is the input of mouse_click.
	Click struct {
		Point
		Button int  `json:"button,omitempty" jsonschema:"1 is left (the default), 2 middle, 3 right"`
		Double bool `json:"double,omitempty"`
	}
	// Drag is that of mouse_drag.
	Drag struct {
		From   Point `json:"from"`
		To     Point `json:"to"`
		Button int   `json:"button,omitempty" jsonschema:"1 is left (the default), 2 middle, 3 right"`
	}
	// Scroll is that of mouse_scroll.
	Scroll struct {
		Direction string `json:"direction" jsonschema:"up, down, left or right"`
		Clicks    int    `json:"clicks,omitempty" jsonschema:"1 to 100; by default 3"`
	}
	// Text is what is typed, copied or pasted.
	Text struct {
		Text string `json:"text"`
	}
	// Key is the input of keyboard_key.
	Key struct {
		Key string `json:"key" jsonschema:"such as Return, Tab or ctrl+c"`
	}
	// Window is that of window_focus.
	Window struct {
		Title string `json:"title" jsonschema:"a part of its title"`
	}
	// Bash is that of bash.
	Bash struct {
		Command        string  `json:"command"`
		TimeoutSeconds float64 `json:"timeoutSeconds,omitempty" jsonschema:"at most 600"`
	}
	// Start is that of process_start.
	Start struct {
		Command        string   `json:"command" jsonschema:"a program's name or path, not a command line"`
		Args           []string `json:"args,omitempty"`
		Label          string   `json:"label,omitempty" jsonschema:"a name to use in place of the id"`
		IdempotencyKey string   `json:"idempotencyKey,omitempty" jsonschema:"the same key returns the same process and starts nothing"`
	}
	// Process names one.
	Process struct {
		ID string `json:"id" jsonschema:"its id or label"`
	}
	// Stop is the input of process_stop.
	Stop struct {
		Process
		GraceSeconds float64 `json:"graceSeconds,omitempty" jsonschema:"until it is killed: 2 by default, at most 30"`
	}
	// Edit is that of text_editor.
	Edit struct {
		Command string `json:"command" jsonschema:"view, create, str_replace, insert or undo_edit"`
		Path    string `json:"path"`
		Text    string `json:"text,omitempty" jsonschema:"what to create, insert or put in place of old"`
		Old     string `json:"old,omitempty" jsonschema:"for str_replace: text that occurs exactly once"`
		Line    int    `json:"line,omitempty" jsonschema:"for insert, the line to follow (0 is the top); for view, the first to show"`
	}
	// Video is that of video_start.
	Video struct {
		FramesPerSecond int `json:"framesPerSecond,omitempty" jsonschema:"1 to 60; by default 15"`
	}
	// Server names an MCP server.
	Server struct {
		Server string `json:"server"`
	}
	// ServerCall is the input of mcp_call.
	ServerCall struct {
		Server
		Tool      string         `json:"tool"`
		Arguments map[string]any `json:"arguments,omitempty"`
	}
)
