package dataset

import (
	"strconv"
	"strings"
)

// parsePlain reads a finite decimal number as Go and Python write it.
func parsePlain(cell string) (float64, bool) {
	if len(cell) == 1 && isDigit(cell[0]) {
		return float64(cell[0] - '0'), true
	}
	for i := range len(cell) {
		if c := cell[i]; !isDigit(c) && c != '.' && c != '-' && c != '+' && c|0x20 != 'e' {
			return 0, false
		}
	}
	value, err := strconv.ParseFloat(cell, 64)
	return value, err == nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// parseNumber reads a number with the given decimal mark, '.' or ','. The other
// mark, a space or an apostrophe may group the whole part in threes.
func parseNumber(cell string, decimal rune) (value float64, grouped, ok bool) {
	if decimal == '.' {
		if value, ok = parsePlain(cell); ok {
			return value, false, true
		}
	}
	cell = strings.ReplaceAll(cell, "−", "-")
	whole, fraction, hasFraction := strings.Cut(cell, string(decimal))
	if at := strings.IndexAny(whole, ".,'’ \u00a0\u202f"); at >= 0 {
		mark := []rune(whole[at:])[0]
		groups := strings.Split(whole, string(mark))
		lead := strings.TrimLeft(groups[0], "+-")
		if len(lead) < 1 || len(lead) > 3 || lead[0] == '0' {
			return 0, false, false
		}
		for _, group := range groups[1:] {
			if len(group) != 3 || strings.Trim(group, "0123456789") != "" {
				return 0, false, false
			}
		}
		whole, grouped = strings.Join(groups, ""), true
	}
	if hasFraction {
		whole += "." + fraction
	}
	value, ok = parsePlain(whole)
	return value, grouped, ok
}

func looksNumeric(cell string) bool {
	_, _, withPoint := parseNumber(cell, '.')
	_, _, withComma := parseNumber(cell, ',')
	return withPoint || withComma
}

// looksMissing reports whether a feature's cell is a usual way to write "no value".
func looksMissing(cell string) bool {
	switch strings.ToLower(cell) {
	case "", "?", "-", "na", "n/a", "#n/a", "nan", "null", "none", "inf", "-inf", "+inf", "infinity", "-infinity":
		return true
	}
	return false
}
