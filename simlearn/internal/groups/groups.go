// Package groups deals rows that must stay together, such as a patient's, out to the parts of a split.
package groups

import (
	"cmp"
	"slices"
)

// Of lists the rows of each group, as they come in an order. A row whose group is "" is one by itself.
func Of(names []string, order []int) (groups [][]int) {
	numbers := map[string]int{}
	for _, row := range order {
		number, isKnown := numbers[names[row]]
		if !isKnown || names[row] == "" {
			number, groups = len(groups), append(groups, nil)
			numbers[names[row]] = number
		}
		groups[number] = append(groups[number], row)
	}
	return groups
}

// Deal returns a part for each group in turn: the one that has the least so far of its share of the group's classes.
// A tie goes to the larger share, and then to the emptier part. A group with no label goes to part 0.
func Deal(groups [][]int, classes []int, shares []float64) []int {
	totals := make([]float64, slices.Max(classes)+1)
	for _, class := range classes {
		if class >= 0 {
			totals[class]++
		}
	}
	filled, sizes := make([][]float64, len(shares)), make([]int, len(shares))
	for part := range filled {
		filled[part] = make([]float64, len(totals))
	}
	parts := make([]int, len(groups))
	for g, rows := range groups {
		labeled := slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return classes[row] < 0 })
		fills, best := make([]float64, len(shares)), 0
		for part, share := range shares {
			for _, row := range labeled {
				fills[part] += filled[part][classes[row]] / share / totals[classes[row]]
			}
			order := cmp.Or(cmp.Compare(fills[part], fills[best]), cmp.Compare(shares[best], share), cmp.Compare(sizes[part], sizes[best]))
			if share > 0 && len(labeled) > 0 && order < 0 {
				best = part
			}
		}
		for _, row := range labeled {
			filled[best][classes[row]] += 1 / totals[classes[row]]
		}
		parts[g], sizes[best] = best, sizes[best]+len(labeled)
	}
	return parts
}
