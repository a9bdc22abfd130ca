package markup

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"unicode/utf16"
)

// A platform reads a piece by its documented rules, sharing no code with the
// renderers. It returns the text that a person sees in Marked.
type platform struct {
	name   string
	format Format
	read   func(p Piece, limit int) (string, error)
}

var platforms = []platform{
	{"telegram", Telegram, readTelegram}, {"discord", Discord, readDiscord}, {"slack", Slack, readSlack},
	{"matrix", Matrix, readMatrix}, {"plain", Plain(4096), readPlain},
}

func within(limit int, texts ...string) error {
	for _, text := range texts {
		if n := len(utf16.Encode([]rune(text))); n > limit {
			return fmt.Errorf("%d units are over %d", n, limit)
		}
	}
	return nil
}

func without(pattern *regexp.Regexp, texts ...string) error {
	for _, text := range texts {
		if found := pattern.FindString(text); found != "" {
			return fmt.Errorf("%q is live", found)
		}
	}
	return nil
}

func readPlain(p Piece, limit int) (string, error) {
	if p.Marked != p.Plain {
		return "", errors.New("the two forms differ")
	}
	return p.Plain, within(limit, p.Plain)
}

var (
	webOrMail = regexp.MustCompile(`^(?i:https?://|mailto:)[^\s<>"|]+$`)
	notXML    = regexp.MustCompile(`[\x00-\x08\x0b\x0c\x0e-\x1f\x{fffe}\x{ffff}]`)
)

// readHTML gives the text, the text outside code, and how many elements there are.
func readHTML(marked string, allowed func(open []string, tag string) bool) (text, prose string, elements int, err error) {
	var open []string
	var all, outside strings.Builder
	for d := xml.NewDecoder(strings.NewReader(notXML.ReplaceAllString(marked, " "))); ; {
		token, err := d.Token()
		if errors.Is(err, io.EOF) {
			return all.String(), outside.String(), elements, nil
		} else if err != nil {
			return "", "", 0, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			if !allowed(open, t.Name.Local) || slices.Contains(open, t.Name.Local) {
				return "", "", 0, fmt.Errorf("%s in %v", t.Name.Local, open)
			}
			for _, a := range t.Attr {
				link := t.Name.Local == "a" && a.Name.Local == "href" && webOrMail.MatchString(a.Value)
				language := t.Name.Local == "code" && a.Name.Local == "class" && strings.HasPrefix(a.Value, "language-")
				if !link && !language {
					return "", "", 0, fmt.Errorf("attribute %v", a)
				}
			}
			open, elements = append(open, t.Name.Local), elements+1
		case xml.EndElement:
			open = open[:len(open)-1]
		case xml.CharData:
			if all.Write(t); slices.Contains(open, "code") {
				outside.WriteString(" ")
			} else {
				outside.Write(t)
			}
		default:
			return "", "", 0, fmt.Errorf("a %T", t)
		}
	}
}

var userName = regexp.MustCompile(`(?:^|[^\w/@.%-])@\w{3}`)

func readTelegram(p Piece, limit int) (string, error) {
	text, prose, entities, err := readHTML(p.Marked, func(open []string, tag string) bool {
		switch inside := strings.Join(open, " "); tag {
		case "pre", "blockquote":
			return inside == ""
		case "code":
			return inside == "" || inside == "pre" || inside == "blockquote"
		case "b", "i", "s", "a":
			return !strings.Contains(inside, "code") && !strings.Contains(inside, "pre")
		}
		return false
	})
	if entities > 100 {
		err = fmt.Errorf("%d entities", entities)
	}
	return text, errors.Join(err, within(limit, text, p.Plain), without(userName, prose, p.Plain))
}

var room = regexp.MustCompile(`(?i)@room\b`)

func readMatrix(p Piece, limit int) (string, error) {
	text, _, _, err := readHTML(strings.ReplaceAll(p.Marked, "<br>", "<br/>"), func(_ []string, tag string) bool {
		return slices.Contains([]string{"b", "i", "s", "a", "br", "code", "pre", "blockquote"}, tag)
	})
	if event, _ := json.Marshal([]string{p.Marked, p.Plain}); len(event) > min(2*limit+3, 60_000) {
		err = fmt.Errorf("%d bytes", len(event))
	}
	return text, errors.Join(err, without(room, p.Marked, p.Plain))
}

// A rule reads a token at the start of a line's rest, and shows its first group. A mark opens or closes a style.
type rule struct {
	token  *regexp.Regexp
	isMark bool
}

func shows(pattern string) rule { return rule{regexp.MustCompile(`^(?:` + pattern + `)`), false} }
func mark(pattern string) rule  { return rule{regexp.MustCompile(`^(` + pattern + `)`), true} }

// readDelimited refuses whatever no rule reads, and any style or fence that is left open.
func readDelimited(marked string, fence, badStart *regexp.Regexp, rules []rule) (string, error) {
	var out strings.Builder
	inFence := false
	for line := range strings.SplitSeq(marked, "\n") {
		switch {
		case !inFence && fence.MatchString(line), inFence && line == "```":
			inFence = !inFence
			continue
		case inFence && strings.Contains(line, "```"):
			return "", fmt.Errorf("%q ends the fence", line)
		case inFence:
			out.WriteString(line)
			continue
		}
		if line = strings.TrimPrefix(line, "> "); badStart.MatchString(line) {
			return "", fmt.Errorf("%q begins a block", line)
		}
		open := map[string]bool{}
		for at := 0; at < len(line); {
			i := slices.IndexFunc(rules, func(r rule) bool { return r.token.MatchString(line[at:]) })
			if i < 0 {
				return "", fmt.Errorf("stray markup at %q", line[at:])
			}
			m := rules[i].token.FindStringSubmatch(line[at:])
			switch end := at + len(m[0]); {
			case !rules[i].isMark:
				out.WriteString(m[1])
			case open[m[1]] && line[at-1] != ' ':
				delete(open, m[1])
			case !open[m[1]] && end < len(line) && line[end] != ' ':
				open[m[1]] = true
			default:
				return "", fmt.Errorf("a mark beside a space in %q", line)
			}
			at += len(m[0])
		}
		if len(open) > 0 {
			return "", fmt.Errorf("%v left open in %q", open, line)
		}
	}
	if inFence {
		return "", errors.New("a fence left open")
	}
	return out.String(), nil
}

var (
	discordFence = regexp.MustCompile("^```[\\w+#.-]*$")
	discordBlock = regexp.MustCompile(`^ *[#>-]`)
	discordPing  = regexp.MustCompile(`@everyone|@here|<@[!&]?\d`)
	discordText  = []rule{shows("([^\\\\*_~|`\\[\\]<]+)"), shows(`\\([[:punct:]])`), shows(`<((?i:https?://|mailto:)[^\s<>]+)>`)}
	discordRules = append(slices.Clone(discordText), mark(`\*\*|\*|~~`), shows("`` (.+?) ``"), shows("`([^`]+)`"),
		shows(`\[`+"()"), shows(`\]\(<https?://[^\s<>]+>\)()`))
)

func readDiscord(p Piece, limit int) (string, error) {
	text, err := readDelimited(p.Marked, discordFence, discordBlock, discordRules)
	_, plainErr := readDelimited(p.Plain, regexp.MustCompile(`\b\B`), discordBlock, discordText)
	return text, errors.Join(err, plainErr, within(limit, p.Marked, p.Plain), without(discordPing, p.Marked, p.Plain))
}

var (
	slackFence    = regexp.MustCompile("^```$")
	slackBlock    = regexp.MustCompile(`^>`)
	slackPing     = regexp.MustCompile(`<[!@#]|(?:^|\s)@(?:here|channel|everyone)\b`)
	slackControls = regexp.MustCompile(`[<>&]`)
	slackEntities = strings.NewReplacer("&amp;", "", "&lt;", "", "&gt;", "")
	slackRules    = []rule{
		shows("\u00ad([*_~`])\u00ad"), shows(`([a-zA-Z\d](?:[*_~]?[a-zA-Z\d])*)`), shows(`((?: [*_~])+ )`), shows(`(&(?:amp|lt|gt);)`),
		shows(`<((?i:https?://|mailto:)[^\s<>|]+)>`), shows(`<(?i:https?://|mailto:)[^\s<>|]+\|([^<>]+)>`),
		shows("`([^`<>]+)`"), mark(`[*_~]`), shows("([^*_~`<>&])"),
	}
)

func readSlack(p Piece, limit int) (string, error) {
	text, err := readDelimited(p.Marked, slackFence, slackBlock, slackRules)
	return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">").Replace(text), errors.Join(err,
		within(limit, p.Marked, p.Plain), without(slackPing, p.Marked, p.Plain), without(slackControls, slackEntities.Replace(p.Plain)))
}
