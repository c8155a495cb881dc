package naming

import (
	"strconv"
	"strings"
)

const foreign, fractional = 1, 2

// letterKinds says which bytes are foreign to a number, and which to a whole number.
var letterKinds = func() (kinds [256]byte) {
	for c := range kinds {
		if strings.IndexByte(".eE", byte(c)) >= 0 {
			kinds[c] = fractional
		} else if strings.IndexByte("0123456789+-", byte(c)) < 0 {
			kinds[c] = foreign
		}
	}
	return kinds
}()

// ParsePlain reads a finite decimal number as Go and Python write it.
func ParsePlain(cell string) (float64, bool) {
	kinds := byte(0)
	for i := range len(cell) {
		kinds |= letterKinds[cell[i]]
	}
	if kinds&foreign != 0 {
		return 0, false // strconv would also take 0x1p3, 1_000, Inf and NaN
	}
	// Atoi takes a third of the time, but would lose the sign of −0.
	if kinds&fractional == 0 && !strings.HasPrefix(cell, "-0") {
		if whole, err := strconv.Atoi(cell); err == nil {
			return float64(whole), true
		}
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil
}
