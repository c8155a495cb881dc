package objects

import (
	"context"
	"fmt"
	"slices"
)

// Edit turns one letter into another. With [NoLetter] on one side it inserts or deletes.
type Edit struct{ From, To rune }

// NoLetter is the empty side of an edit.
const NoLetter rune = -1

// Scripts returns a shortest list of edits from each string of x to each of y, row by row.
// Going from the strings' ends, it takes a match or a substitution before a deletion, and that before an insertion.
func Scripts(ctx context.Context, x, y *Set) ([][]Edit, error) {
	if x.kind != Strings || y.kind != Strings {
		return nil, fmt.Errorf("edit costs are for strings, and these are %s", Describe(x.kind))
	}
	const editBytes = 8
	edits := max(meanLength(x), meanLength(y)) // two strings that differ much take about one edit a letter
	return comparison[[]Edit]{key: Edit{}, size: editBytes * edits, row: scriptRow}.all(ctx, x.items, y.items)
}

func meanLength(texts *Set) int {
	letters := 0
	for _, text := range texts.items {
		letters += len(text.letters)
	}
	return 1 + letters/max(1, len(texts.items))
}

func scriptRow(ctx context.Context, dst [][]Edit, x *item, ys []*item) error {
	const mostCells = 1 << 26
	var table []int32
	var edits []Edit
	for j, y := range ys {
		cells := (len(x.letters) + 1) * (len(y.letters) + 1)
		if cells > mostCells {
			return fmt.Errorf("strings of %d and %d letters are too long to list the edits between; cut them to 8000", len(x.letters), len(y.letters))
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		table = slices.Grow(table[:0], cells)[:cells]
		fillEditTable(table, x.letters, y.letters)
		edits = traceBack(edits[:0], table, x.letters, y.letters)
		dst[j] = slices.Clone(edits)
	}
	return nil
}

func fillEditTable(table []int32, from, to []rune) {
	width := len(to) + 1
	for j := range width {
		table[j] = int32(j)
	}
	for i, letter := range from {
		above, row := table[i*width:][:width], table[(i+1)*width:][:width]
		row[0] = int32(i + 1)
		for j, other := range to {
			row[j+1] = min(above[j]+differ(letter, other), above[j+1]+1, row[j]+1)
		}
	}
}

func differ(a, b rune) int32 {
	if a == b {
		return 0
	}
	return 1
}

func traceBack(edits []Edit, table []int32, from, to []rune) []Edit {
	width := len(to) + 1
	for i, j := len(from), len(to); i > 0 || j > 0; {
		switch here := table[i*width+j]; {
		case i > 0 && j > 0 && here == table[(i-1)*width+j-1]+differ(from[i-1], to[j-1]):
			i, j = i-1, j-1
			if from[i] != to[j] {
				edits = append(edits, Edit{from[i], to[j]})
			}
		case i > 0 && here == table[(i-1)*width+j]+1:
			i--
			edits = append(edits, Edit{from[i], NoLetter})
		default:
			j--
			edits = append(edits, Edit{NoLetter, to[j]})
		}
	}
	return edits
}

// Costs prices each edit among some letters. Place 0 stands for no letter, and place i for Letters[i−1].
type Costs struct {
	Letters []rune    `json:"letters"` // rising
	Values  []float64 `json:"values"`  // a row for each letter that goes, and a column for each that comes
	Unknown float64   `json:"unknown"` // the cost of an edit that has another letter
}

// Place returns that of an edit among the values, or −1 if it has a letter that they lack.
func (c *Costs) Place(e Edit) int {
	from, to := c.letterPlace(e.From), c.letterPlace(e.To)
	if from < 0 || to < 0 {
		return -1
	}
	return from*(len(c.Letters)+1) + to
}

func (c *Costs) letterPlace(letter rune) int {
	if letter == NoLetter {
		return 0
	}
	if at, found := slices.BinarySearch(c.Letters, letter); found {
		return at + 1
	}
	return -1
}

// Of sums the costs of some edits.
func (c *Costs) Of(edits []Edit) (sum float64) {
	for _, e := range edits {
		if place := c.Place(e); place >= 0 {
			sum += c.Values[place]
		} else {
			sum += c.Unknown
		}
	}
	return sum
}

// IsSound reports whether costs from a file agree with their letters.
func (c *Costs) IsSound() bool {
	size := len(c.Letters) + 1
	return len(c.Values) == size*size && slices.IsSorted(c.Letters) && min(c.Unknown, slices.Min(c.Values)) >= 0 && firstExtreme(c.Values) < 0
}
