package dataset

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/tableio"
)

// ReadPairs returns a copy of d with the pairs in a CSV file, whose header names the columns a, b and same.
// The first two hold ids, as [Data.ID] gives them. The last holds 1 or 0; −1, true, false, yes and no also serve.
func (d *Data) ReadPairs(path string) (*Data, error) {
	var pairs []Pair
	said := map[Pair]bool{}
	linked, err := d.readLinks(path, []string{"a", "b"}, []string{"same"}, func(rows []int, cells []string) error {
		same, isKnown := map[string]bool{
			"1": true, "true": true, "yes": true, "0": false, "-1": false, "false": false, "no": false,
		}[strings.ToLower(naming.ClassKey(cells[0]))]
		if !isKnown {
			return fmt.Errorf("same is %q; it must be 1 or 0", cells[0])
		}
		if rows == nil {
			return nil
		}
		low, high := slices.Min(rows), slices.Max(rows)
		if said[Pair{low, high, !same}] {
			return fmt.Errorf("an earlier line says the reverse of %q and %q; keep one", d.ID(low), d.ID(high))
		}
		said[Pair{low, high, same}] = true
		pairs = append(pairs, Pair{rows[0], rows[1], same})
		return nil
	})
	if err != nil {
		return nil, err
	}
	linked.Pairs = pairs
	return linked, nil
}

// ReadOpenPairs is [Data.ReadPairs] for pairs to ask a model about, which need only the columns a and b. It marks none as the same.
func (d *Data) ReadOpenPairs(path string) (*Data, error) {
	var pairs []Pair
	linked, err := d.readLinks(path, []string{"a", "b"}, nil, func(rows []int, _ []string) error {
		if rows != nil {
			pairs = append(pairs, Pair{A: rows[0], B: rows[1]})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	linked.Pairs = pairs
	return linked, nil
}

// ReadTriplets is [Data.ReadPairs] for a file with the columns anchor, positive and negative.
func (d *Data) ReadTriplets(path string) (*Data, error) {
	var triplets []Triplet
	linked, err := d.readLinks(path, []string{"anchor", "positive", "negative"}, nil, func(rows []int, _ []string) error {
		if rows != nil {
			triplets = append(triplets, Triplet{rows[0], rows[1], rows[2]})
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	linked.Triplets = triplets
	return linked, nil
}

// Stand-ins for a row's number.
const (
	droppedRow = -1 - iota
	severalRows
)

// readLinks gives take each line's rows, or nil if one was dropped for a missing value, and its other cells.
func (d *Data) readLinks(path string, idColumns, otherColumns []string, take func(rows []int, cells []string) error) (*Data, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	find, lines, dropped := d.finder(), 0, 0
	err := tableio.ReadColumns(path, slices.Concat(idColumns, otherColumns), d.Limits, func(cells []string) (err error) {
		rows := make([]int, len(idColumns))
		for i := range rows {
			rows[i], err = find(cells[i])
			if err != nil {
				return err
			}
			if rows[i] != droppedRow && slices.Contains(rows[:i], rows[i]) {
				return fmt.Errorf("it has the row %q twice", cells[i])
			}
		}
		lines++
		if slices.Contains(rows, droppedRow) {
			dropped++
			rows = nil
		}
		return take(rows, cells[len(idColumns):])
	})
	if err != nil {
		return nil, err
	}
	name := filepath.Base(path)
	if dropped == lines {
		return nil, fmt.Errorf("every line of %s names a row that was dropped for a missing value", name)
	}
	linked := d.withLabels(slices.Clone(d.Y))
	linked.DroppedRows, linked.DroppedIDs, linked.DroppedLines = d.DroppedRows, d.DroppedIDs, d.DroppedLines
	if dropped > 0 {
		linked.Notes = append(linked.Notes, fmt.Sprintf("left out %d lines of %s, which name a row that was dropped", dropped, name))
	}
	return linked, nil
}

// finder returns a function that gives the row with an id. Where no id has its very text, 7.0 and 007 stand for 7.
func (d *Data) finder() func(id string) (int, error) {
	byText, byValue := map[string]int{}, map[string]int{}
	add := func(rows map[string]int, key string, row int) {
		if _, isTaken := rows[key]; isTaken {
			row = severalRows
		}
		rows[key] = row
	}
	for row := range len(d.Y) + len(d.DroppedIDs) {
		id, number := d.ID(row), row
		if row >= len(d.Y) {
			id, number = d.DroppedIDs[row-len(d.Y)], droppedRow
		}
		add(byText, id, number)
		add(byValue, naming.ClassKey(id), number)
	}
	return func(id string) (int, error) {
		row, isKnown := byText[id]
		if !isKnown {
			row, isKnown = byValue[naming.ClassKey(id)]
		}
		switch {
		case !isKnown && d.IDs == nil:
			return 0, fmt.Errorf("%s has no row %q: with no column of ids, its rows are numbered from 0 to %d", d.Name, id, len(d.Y)-1)
		case !isKnown:
			return 0, fmt.Errorf("%s has no row with the id %q; its first is %s", d.Name, id, strconv.Quote(d.ID(0)))
		case row == severalRows:
			return 0, fmt.Errorf("several rows of %s have the id %q; give each its own", d.Name, id)
		}
		return row, nil
	}
}
