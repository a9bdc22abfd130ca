package timeline

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/agenc-go/agenc/core/chain"
	"github.com/agenc-go/agenc/core/store"
	"github.com/agenc-go/agenc/core/store/stored"
)

// Query selects entries. The zero Query is all of them.
type Query struct {
	Task    chain.Address   `json:"taskPda,omitempty"`
	Dispute chain.Address   `json:"disputePda,omitempty"`
	Actor   chain.Address   `json:"actorPubkey,omitempty"`
	Wallets []chain.Address `json:"walletSet,omitempty"` // one of them takes part
	Type    string          `json:"eventType,omitempty"` // an entry's Type or Name
	// Severity and Codes select by an entry's anomaly.
	Severity Severity  `json:"severity,omitempty"`
	Codes    []Code    `json:"anomalyCodes,omitempty"`
	FromSlot uint64    `json:"fromSlot,omitempty"`
	ToSlot   uint64    `json:"toSlot,omitempty"`
	Since    time.Time `json:"since,omitzero"`
	Until    time.Time `json:"until,omitzero"`
	// Offset and Limit choose a page. A Limit of 0 is all.
	Offset int `json:"offset,omitempty"`
	Limit  int `json:"limit,omitempty"`
}

func oneOf[T ~string](into *T, value string, known ...T) error {
	if *into = T(value); !slices.Contains(known, *into) {
		return fmt.Errorf("it must be among %s", known)
	}
	return nil
}

func parseAddress(into *chain.Address, value string) error {
	if *into = chain.Address(value); !address.MatchString(value) {
		return errors.New("that is no address")
	}
	return nil
}

func each[T any](into *[]T, values string, parse func(*T, string) error) (err error) {
	for value := range strings.SplitSeq(values, ",") {
		var item T
		err = errors.Join(err, parse(&item, value))
		*into = append(*into, item)
	}
	return err
}

var terms = map[string]func(q *Query, value string) error{
	"taskPda":     func(q *Query, v string) error { return parseAddress(&q.Task, v) },
	"disputePda":  func(q *Query, v string) error { return parseAddress(&q.Dispute, v) },
	"actorPubkey": func(q *Query, v string) error { return parseAddress(&q.Actor, v) },
	"walletSet":   func(q *Query, v string) error { return each(&q.Wallets, v, parseAddress) },
	"eventType":   func(q *Query, v string) error { return parseType(&q.Type, v) },
	"severity":    func(q *Query, v string) error { return oneOf(&q.Severity, v, Info, Warning, Error) },
	"anomalyCodes": func(q *Query, v string) error {
		return each(&q.Codes, v, func(c *Code, v string) error { return oneOf(c, v, slices.Sorted(maps.Keys(natures))...) })
	},
	"since":  func(q *Query, v string) error { return q.Since.UnmarshalText([]byte(v)) },
	"until":  func(q *Query, v string) error { return q.Until.UnmarshalText([]byte(v)) },
	"offset": func(q *Query, v string) error { return parseCount(&q.Offset, v) },
	"limit":  func(q *Query, v string) error { return parseCount(&q.Limit, v) },
	"slotRange": func(q *Query, v string) error {
		from, to, ranged := strings.Cut(v, "-")
		if !ranged {
			to = from
		}
		var bad [2]error
		q.FromSlot, bad[0] = strconv.ParseUint("0"+from, 10, 64)
		q.ToSlot, bad[1] = strconv.ParseUint("0"+to, 10, 64)
		if errors.Join(bad[:]...) != nil || to != "" && q.ToSlot < max(q.FromSlot, 1) {
			return errors.New("it must be like 100-200, 100- or -200")
		}
		return nil
	},
}

var typeName = regexp.MustCompile(`^\w+(:\w+)?$`)

func parseType(into *string, value string) error {
	if *into = value; !typeName.MatchString(value) {
		return errors.New("it must be one type, such as claimed or dispute:initiated")
	}
	return nil
}

func parseCount(into *int, value string) error {
	n, err := strconv.ParseUint(value, 10, 31)
	if *into = int(n); err != nil {
		return errors.New("that is no count")
	}
	return nil
}

// ParseQuery reads terms such as "eventType=claimed slotRange=100-200". Lists have commas, and times are RFC 3339.
func ParseQuery(text string) (q Query, _ error) {
	seen := map[string]bool{}
	for term := range strings.FieldsSeq(text) {
		key, value, _ := strings.Cut(term, "=")
		switch {
		case terms[key] == nil:
			return q, fmt.Errorf("a query has no key %.40q, only %s", key, strings.Join(slices.Sorted(maps.Keys(terms)), ", "))
		case value == "" || seen[key]:
			return q, fmt.Errorf("give %s once, as %[1]s=VALUE", key)
		}
		seen[key] = true
		if err := terms[key](&q, value); err != nil {
			return q, fmt.Errorf("%.120s: %w", term, err)
		}
	}
	return q, nil
}

func (q Query) matches(e Entry) bool {
	takesPart := func(who chain.Address) bool { return e.Actors[who] != "" }
	var anomaly Anomaly
	if e.Anomaly != nil {
		anomaly = *e.Anomaly
	}
	return (q.Dispute == "" || e.Dispute == q.Dispute) && (q.Type == "" || e.Type == q.Type || e.Name == q.Type) &&
		(q.Actor == "" || takesPart(q.Actor)) && (q.Wallets == nil || slices.ContainsFunc(q.Wallets, takesPart)) &&
		(q.Severity == "" || anomaly.Severity() == q.Severity) && (q.Codes == nil || slices.Contains(q.Codes, anomaly.Code)) &&
		e.Slot >= q.FromSlot && (q.ToSlot == 0 || e.Slot <= q.ToSlot) &&
		!e.Time.Before(q.Since) && (q.Until.IsZero() || e.Time.Before(q.Until))
}

// Query yields entries in the chain's order. An error is the last element.
func (t *Timeline) Query(ctx context.Context, q Query) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		var slot []Entry // whose keys are not in the chain's order
		matched := 0
		flush := func() bool {
			slices.SortFunc(slot, func(a, b Entry) int { return compare(a.Event, b.Event) })
			for _, e := range slot {
				if matched++; matched > q.Offset && (!yield(e, nil) || matched == q.Offset+q.Limit) {
					return false
				}
			}
			slot = slot[:0]
			return true
		}
		for doc, err := range t.candidates(ctx, q) {
			var e Entry
			if err == nil {
				e, err = t.decode(doc)
			}
			switch {
			case errors.Is(err, store.ErrNotFound): // pruned meanwhile
			case err != nil:
				yield(Entry{}, err)
				return
			case len(slot) > 0 && slot[0].Slot != e.Slot && !flush():
				return
			case q.matches(e):
				slot = append(slot, e)
			}
		}
		flush()
	}
}

func (t *Timeline) candidates(ctx context.Context, q Query) iter.Seq2[store.Document, error] {
	if q.Task == "" {
		r := t.entries.All()
		if r.After = t.entries.Key(fmt.Sprintf("%020d", q.FromSlot)); q.ToSlot > 0 {
			r.Before = t.entries.Key(fmt.Sprintf("%020dz", q.ToSlot))
		}
		return store.Documents(ctx, t.db, r)
	}
	return func(yield func(store.Document, error) bool) {
		doc, err := stored.Get[task](ctx, t.db, t.tasks.Key(string(q.Task)))
		if err != nil {
			yield(store.Document{}, err)
		}
		for _, own := range doc.Value.Entries {
			if !yield(t.db.Get(ctx, t.entries.Key(own))) {
				return
			}
		}
	}
}
