package dataset

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
)

// Pair says of two rows, by their numbers from 0, whether they are alike.
type Pair struct {
	A, B int
	Same bool
}

// Triplet says that the anchor is more like the positive row than the negative one.
type Triplet struct{ Anchor, Positive, Negative int }

// links lists the rows of each pair, and then of each triplet.
func (d *Data) links() (links [][]int) {
	for _, p := range d.Pairs {
		links = append(links, []int{p.A, p.B})
	}
	for _, t := range d.Triplets {
		links = append(links, []int{t.Anchor, t.Positive, t.Negative})
	}
	return links
}

func (d *Data) linkCount() int { return len(d.Pairs) + len(d.Triplets) }

func (d *Data) checkLinks() error {
	isOutside := func(rows ...int) bool { return slices.Min(rows) < 0 || slices.Max(rows) >= len(d.Y) }
	for i, p := range d.Pairs {
		if isOutside(p.A, p.B) {
			return fmt.Errorf("pair %d of %s joins rows %d and %d, but there are %d rows, numbered from 0", i, d.Name, p.A, p.B, len(d.Y))
		}
	}
	for i, t := range d.Triplets {
		if isOutside(t.Anchor, t.Positive, t.Negative) {
			return fmt.Errorf("triplet %d of %s has the rows %v, but there are %d rows, numbered from 0", i, d.Name, t, len(d.Y))
		}
	}
	return nil
}

// movedLinks returns the pairs and triplets under new row numbers. It leaves out one with a row that has none.
func (d *Data) movedLinks(number func(row int) (int, bool)) (pairs []Pair, triplets []Triplet) {
	move := func(rows ...*int) (isWhole bool) {
		for _, row := range rows {
			*row, isWhole = number(*row)
			if !isWhole {
				break
			}
		}
		return isWhole
	}
	for _, p := range d.Pairs {
		if move(&p.A, &p.B) {
			pairs = append(pairs, p)
		}
	}
	for _, t := range d.Triplets {
		if move(&t.Anchor, &t.Positive, &t.Negative) {
			triplets = append(triplets, t)
		}
	}
	return pairs, triplets
}

// linksAmong returns the pairs and triplets that lie within some rows, numbered by their places there.
func (d *Data) linksAmong(rows []int) ([]Pair, []Triplet) {
	if d.linkCount() == 0 {
		return nil, nil
	}
	places := make(map[int]int, len(rows))
	for place, row := range slices.Backward(rows) {
		places[row] = place
	}
	return d.movedLinks(func(row int) (int, bool) {
		place, isThere := places[row]
		return place, isThere
	})
}

// DrawPairs returns a copy of d with that many pairs in place of its labels. They are in turn of one class and
// of two, and no pair comes twice. With the same seed, fewer pairs are the first of more.
func (d *Data) DrawPairs(count int, seed uint64) (*Data, error) {
	if err := d.Check(); err != nil {
		return nil, err
	}
	kinds := [2]partners{d.partners(true), d.partners(false)}
	if most := min(2*kinds[0].pairs(), 2*kinds[1].pairs()+1); count < 1 || count > most {
		return nil, fmt.Errorf("%d pairs were asked for, but the labels of %s give %d of one class and %d of two; ask for 1 to %d",
			count, d.Name, kinds[0].pairs(), kinds[1].pairs(), most)
	}
	drawn := d.withLabels(slices.Repeat([]int{Unlabeled}, len(d.Y)))
	drawn.Classes, drawn.Pairs, drawn.Triplets, drawn.ClassWeight = nil, nil, nil, ClassWeight{}
	random, seen := rand.New(rand.NewPCG(seed, pairStream)), map[Pair]bool{}
	for len(drawn.Pairs) < count {
		if p := kinds[len(drawn.Pairs)%2].draw(random); !seen[p] {
			seen[p] = true
			drawn.Pairs = append(drawn.Pairs, p)
		}
	}
	return drawn, nil
}

// partners is the pairs of labeled rows of one kind. With the rows in order of class, each goes with a range of later ones.
type partners struct {
	same   bool
	rows   []int
	first  []int // the place of each row's first partner
	before []int // how many pairs the earlier rows have
}

func (d *Data) partners(same bool) partners {
	// The classes come in the order of their first rows, so that their names play no part.
	var classes [][]int
	places, labeled := map[int]int{}, 0
	for row, class := range d.Y {
		if class == Unlabeled {
			continue
		}
		if _, seen := places[class]; !seen {
			places[class], classes = len(classes), append(classes, nil)
		}
		classes[places[class]] = append(classes[places[class]], row)
		labeled++
	}
	p := partners{same: same, before: []int{0}}
	for _, rows := range classes {
		classEnd := len(p.rows) + len(rows)
		for _, row := range rows {
			from, to := classEnd, labeled
			if same {
				from, to = len(p.rows)+1, classEnd
			}
			p.before = append(p.before, p.pairs()+to-from)
			p.rows, p.first = append(p.rows, row), append(p.first, from)
		}
	}
	return p
}

func (p partners) pairs() int { return p.before[len(p.before)-1] }

func (p partners) draw(random *rand.Rand) Pair {
	number := random.IntN(p.pairs())
	place := sort.SearchInts(p.before, number+1) - 1
	return Pair{p.rows[place], p.rows[p.first[place]+number-p.before[place]], p.same}
}
