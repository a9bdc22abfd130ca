package workspace

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"
)

// Turn is an exchange for the daily log.
type Turn struct {
	At          time.Time
	Session     string
	Person      string
	User, Agent string
}

// heading begins an entry. Names are escaped as in a URL's path.
var heading = regexp.MustCompile(`^## \d\d:\d\d \[(\S*)\](?: (\S+))?\s*$`)

// asText keeps what was said from becoming a heading, a link or HTML.
var asText = strings.NewReplacer(`\`, `\\`, "#", `\#`, "<", `\<`, "[", `\[`)

func (w Workspace) logPath(date string) string { return filepath.Join(w.dir, "logs", date+".md") }

// Log appends a turn to the log of its day, in UTC.
func (w Workspace) Log(t Turn) error {
	var text strings.Builder
	title := strings.TrimSpace(fmt.Sprintf("## %s [%s] %s", t.At.UTC().Format("15:04"), url.PathEscape(t.Session), url.PathEscape(t.Person)))
	for _, part := range [][2]string{{"User", t.User}, {"Agent", t.Agent}} {
		if part[1] != "" {
			fmt.Fprintf(&text, "%s\n\n**%s:** %s\n\n", title, part[0], asText.Replace(part[1]))
		}
	}
	path := w.logPath(t.At.UTC().Format(time.DateOnly))
	w.writing.Lock()
	defer w.writing.Unlock()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text.String())
	return errors.Join(err, file.Close())
}

// LogDates returns the days that have a log, oldest first, as 2006-01-02.
func (w Workspace) LogDates() (dates []string, err error) {
	files, err := os.ReadDir(filepath.Join(w.dir, "logs"))
	for _, file := range files {
		if _, err := time.Parse(time.DateOnly+".md", file.Name()); err == nil {
			dates = append(dates, strings.TrimSuffix(file.Name(), ".md"))
		}
	}
	return dates, unlessMissing(err)
}

// ReadLog returns a day's log, which is empty if there is none.
func (w Workspace) ReadLog(date string) (string, error) {
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return "", fmt.Errorf("%q is not a date: write it like 2026-01-31", date)
	}
	text, err := os.ReadFile(w.logPath(date))
	return string(text), unlessMissing(err)
}

// Unlog removes the entries that doomed picks from the logs of the day of since and after.
func (w Workspace) Unlog(since time.Time, doomed func(session, person string) bool) error {
	w.writing.Lock()
	defer w.writing.Unlock()
	dates, err := w.LogDates()
	if err != nil {
		return err
	}
	for _, date := range dates {
		if date < since.UTC().Format(time.DateOnly) {
			continue
		}
		text, err := w.ReadLog(date)
		switch kept := without(text, doomed); {
		case err != nil, kept == text:
		case kept == "":
			err = os.Remove(w.logPath(date))
		default:
			err = replace(w.logPath(date), kept)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func without(log string, doomed func(session, person string) bool) string {
	var kept strings.Builder
	skip := false
	for line := range strings.Lines(log) {
		if match := heading.FindStringSubmatch(line); match != nil {
			session, _ := url.PathUnescape(match[1]) // a name that was edited matches nobody
			person, _ := url.PathUnescape(match[2])
			skip = doomed(session, person)
		}
		if !skip {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
