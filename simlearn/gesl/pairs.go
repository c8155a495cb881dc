package gesl

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// pair is the edits from a string to one of its partners.
type pair struct {
	edits  []int32 // places among the costs, once for each time
	square float64 // of the vector that counts them
	sign   float64 // +1 if the classes differ, and else −1
	weight float64 // its share of the mean
}

const (
	mostLetters = 1000
	mostPairs   = 1 << 22
)

func newProblem(ctx context.Context, s Settings, t *frame.Training) (*problem, error) {
	texts := t.AnyLabeled.(*dataset.Data).Objects
	p := &problem{beta: s.Beta, margin: s.Margin, letters: lettersOf(texts)}
	if len(p.letters) > mostLetters {
		return nil, fmt.Errorf("the strings have %d different letters, and %s learns costs among at most %d; use bbs", len(p.letters), s.Name(), mostLetters)
	}
	if most := mostPairs / (2 * len(t.Y)); min(s.Partners, len(t.Y)) > most {
		return nil, fmt.Errorf("%d strings with %d partners of each kind make over %d pairs; set partners=%d or fewer", len(t.Y), s.Partners, mostPairs, most)
	}
	if err := s.checkMemory(texts); err != nil {
		return nil, err
	}
	places, random, total := objects.Costs{Letters: p.letters}, rand.New(rand.NewPCG(s.Seed, 0x6765736c)), 0.0
	for row, class := range t.Y {
		simlearn.Report(ctx, simlearn.Progress{Task: "pairing strings", Done: row + 1, Total: len(t.Y)})
		partners, err := s.partnersOf(ctx, t, row, random)
		if err != nil {
			return nil, err
		}
		scripts, err := objects.Scripts(ctx, objects.Pick(texts, []int{row}), objects.Pick(texts, partners))
		if err != nil {
			return nil, err
		}
		for at, edits := range scripts {
			p.pairs = append(p.pairs, newPair(&places, edits, t.Y[partners[at]] != class, t.Weight(class)))
			total += t.Weight(class)
		}
	}
	for at := range p.pairs {
		p.pairs[at].weight /= total
	}
	return p, nil
}

// checkMemory allows each pair as many edits as a string has letters, and as much again for the garbage of finding them.
func (s Settings) checkMemory(texts *objects.Set) error {
	const ofPair, ofEdit = 100, 4 // bytes
	rows, bytes := objects.Len(texts), 0.0
	partners := min(2*min(s.Partners, rows), rows-1)
	for row := range rows {
		bytes += 2 * float64(partners) * float64(ofPair+ofEdit*len(objects.Letters(texts, row)))
	}
	return memory.Check(bytes, fmt.Sprintf("keeping the edits of %d pairs", rows*partners), "set fewer partners, or use bbs")
}

func lettersOf(texts *objects.Set) []rune {
	seen := map[rune]bool{}
	for row := range objects.Len(texts) {
		for _, letter := range objects.Letters(texts, row) {
			seen[letter] = true
		}
	}
	return slices.Sorted(maps.Keys(seen))
}

func newPair(places *objects.Costs, edits []objects.Edit, differ bool, weight float64) pair {
	p := pair{edits: make([]int32, len(edits)), sign: -1, weight: weight}
	if differ {
		p.sign = 1
	}
	for at, e := range edits {
		p.edits[at] = int32(places.Place(e))
	}
	slices.Sort(p.edits)
	for at, run := 0, 0; at < len(p.edits); at++ {
		if at > 0 && p.edits[at] != p.edits[at-1] {
			run = 0
		}
		p.square += float64(2*run + 1)
		run++
	}
	return p
}

// partnersOf returns as many of each kind as are asked for, or as there are.
func (s Settings) partnersOf(ctx context.Context, t *frame.Training, row int, random *rand.Rand) ([]int, error) {
	var same, others []int
	for other, class := range t.Y {
		if class != t.Y[row] {
			others = append(others, other)
		} else if other != row {
			same = append(same, other)
		}
	}
	if s.Pairing == Random {
		return append(draw(same, s.Partners, random), draw(others, s.Partners, random)...), nil
	}
	texts := t.AnyLabeled.(*dataset.Data).Objects
	distances, err := objects.Compare(ctx, objects.Pick(texts, []int{row}), texts, 0)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(same, func(a, b int) int { return cmp.Compare(distances.At(0, a), distances.At(0, b)) })
	slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(distances.At(0, b), distances.At(0, a)) })
	return append(same[:min(len(same), s.Partners)], others[:min(len(others), s.Partners)]...), nil
}

// draw reorders rows, and returns up to count of them.
func draw(rows []int, count int, random *rand.Rand) []int {
	count = min(count, len(rows))
	for at := range count {
		other := at + random.IntN(len(rows)-at)
		rows[at], rows[other] = rows[other], rows[at]
	}
	return rows[:count]
}
