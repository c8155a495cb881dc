package groups

import (
	"math/rand/v2"
	"slices"
	"strconv"
)

// Sets joins numbers into disjoint sets.
type Sets struct{ parents, sizes []int }

// NewSets puts each number below count in a set of its own.
func NewSets(count int) *Sets {
	s := &Sets{make([]int, count), slices.Repeat([]int{1}, count)}
	for i := range s.parents {
		s.parents[i] = i
	}
	return s
}

// Root returns the number that stands for i's set.
func (s *Sets) Root(i int) int {
	for s.parents[i] != i {
		s.parents[i] = s.parents[s.parents[i]]
		i = s.parents[i]
	}
	return i
}

// Join makes one set of those of some numbers, unless that would hold more than most.
func (s *Sets) Join(members []int, most int) {
	roots, size := make([]int, len(members)), 0
	for i, member := range members {
		roots[i] = s.Root(member)
	}
	slices.Sort(roots)
	roots = slices.Compact(roots)
	for _, root := range roots {
		size += s.sizes[root]
	}
	if size > most {
		return
	}
	for _, root := range roots {
		s.parents[root] = roots[0]
	}
	s.sizes[roots[0]] = size
}

// Linked returns groups that keep the given ones whole, and also each link's rows as far as a part with that
// share of the rows could still hold several groups. It gives linked rows that have no class one more, so that [Deal] deals them.
func Linked(names []string, classes []int, links [][]int, share float64, random *rand.Rand) (joined []string, dealt []int) {
	const groupsInAPart = 4
	sets, linked := NewSets(len(classes)), map[int]bool{}
	first := map[string]int{}
	for row, name := range names {
		if _, isKnown := first[name]; !isKnown || name == "" {
			first[name] = row
		}
		sets.Join([]int{first[name], row}, len(classes))
	}
	dealt, extra := slices.Clone(classes), slices.Max(classes)+1
	for _, rows := range links {
		for _, row := range rows {
			linked[row] = true
			if dealt[row] < 0 {
				dealt[row] = extra
			}
		}
	}
	most := max(3, int(share*float64(len(linked))/groupsInAPart))
	for _, link := range random.Perm(len(links)) {
		sets.Join(links[link], most)
	}
	for row := range classes {
		joined = append(joined, strconv.Itoa(sets.Root(row)))
	}
	return joined, dealt
}
