package timeline

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/agenc-go/agenc/core/chain"
)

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
