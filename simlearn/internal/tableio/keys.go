package tableio

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// findKeys finds the columns of ids and groups that the options name. New rows need no groups.
func (c *columns) findKeys(options Options, forModel bool) (err error) {
	if options.ID != "" {
		c.id, err = c.find(options.ID)
		if err != nil {
			return err
		}
		c.notes = append(c.notes, fmt.Sprintf("ids: %q", c.names[c.id]))
	}
	if options.Group != "" {
		group, err := c.find(options.Group)
		if err == nil {
			c.group, c.notes = group, append(c.notes, fmt.Sprintf("groups: %q", c.names[group]))
		} else if !forModel {
			return err
		}
	}
	if c.label != noColumn && (c.label == c.id || c.label == c.group) {
		return fmt.Errorf("%q is the label, so it cannot also hold the ids or the groups", c.names[c.label])
	}
	return nil
}

// offerID takes the first column that looks like ids, unless that is a bare row number and a later one is called an id.
func (c *columns) offerID(j int, options Options) {
	saysID := func(j int) bool { return strings.HasSuffix(strings.ToLower(c.names[j]), "id") }
	if options.ID == "" && (c.id == noColumn || saysID(j) && !saysID(c.id)) {
		c.id = j
	}
}

// keys say where each row came from. The ids and groups are nil if no column has them.
type keys struct {
	lines       []int
	blanks      []int // the lines that have only separators
	ids, groups []string
	texts       []string // nil unless the rows are strings
}

func (k *keys) add(r *record, c *columns) {
	k.lines = append(k.lines, r.line)
	if c.id != noColumn {
		k.ids = append(k.ids, strings.Clone(r.text(c.id)))
	}
	if c.text != noColumn {
		k.texts = append(k.texts, strings.Clone(r.text(c.text)))
	}
	if c.group != noColumn {
		k.groups = append(k.groups, strings.Clone(naming.ClassKey(r.text(c.group))))
	}
}

func (k *keys) extend(next keys) {
	k.lines = append(k.lines, next.lines...)
	k.blanks = append(k.blanks, next.blanks...)
	k.ids = append(k.ids, next.ids...)
	k.groups = append(k.groups, next.groups...)
	k.texts = append(k.texts, next.texts...)
}

// giveTo shares the keys between the rows that are kept and those that were dropped.
func (k keys) giveTo(d *Rows) {
	if k.ids == nil && d.DroppedRows != nil { // the rows keep the numbers that they have in the file
		for row := range k.lines {
			k.ids = append(k.ids, strconv.Itoa(row))
		}
	}
	d.Lines, d.DroppedLines = apart(k.lines, d.DroppedRows)
	d.IDs, d.DroppedIDs = apart(k.ids, d.DroppedRows)
	d.Texts = k.texts
	d.Groups, _ = apart(k.groups, d.DroppedRows)
}

// apart takes the values at some rising places out from among the rest.
func apart[T any](values []T, places []int) (rest, taken []T) {
	rest = values[:0]
	for at, value := range values {
		if len(taken) < len(places) && places[len(taken)] == at {
			taken = append(taken, value)
		} else {
			rest = append(rest, value)
		}
	}
	return rest, taken
}
