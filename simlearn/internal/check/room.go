package check

import (
	"fmt"

	"github.com/goodsim/goodsim/internal/memory"
)

// RoomForNeighbours refuses k neighbours for each row, if they would not fit in the memory.
func RoomForNeighbours(rows, k int, bytesEach float64) error {
	bytes := float64(rows) * float64(k) * bytesEach
	if memory.Fits(bytes) { // before any wording, as a search of one query comes here too
		return nil
	}
	return memory.Check(bytes, fmt.Sprintf("keeping %d neighbours for each of %d rows", k, rows), "ask for fewer neighbours")
}

// RoomForSimilarities refuses a similarity matrix that would not fit in the memory.
func RoomForSimilarities(rows, columns int) error {
	const wayOut = "compare fewer rows at a time, or ask for the nearest only"
	const mostPairs = 1 << 32 // 32 GiB
	pairs := float64(rows) * float64(columns)
	if pairs > mostPairs {
		return fmt.Errorf("a similarity matrix of %d x %d would take %.0f GB; %s", rows, columns, 8e-9*pairs, wayOut)
	}
	return memory.Check(8*pairs, fmt.Sprintf("a similarity matrix of %d x %d", rows, columns), wayOut)
}
