package tableio

import (
	"strings"
	"unicode/utf8"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isDigits(cell string) bool { return strings.Trim(cell, "0123456789") == "" }

// parseNumber reads a number with the given decimal mark, '.' or ','. The other
// mark, a space or an apostrophe may group the whole part in threes.
func parseNumber(cell string, decimal rune) (value float64, grouped, ok bool) {
	if decimal == '.' {
		if value, ok := naming.ParsePlain(cell); ok {
			return value, false, true
		}
	}
	cell = strings.ReplaceAll(cell, "−", "-")
	whole, fraction, hasFraction := strings.Cut(cell, string(decimal))
	if at := strings.IndexAny(whole, ".,'’ \u00a0\u202f\u2009"); at >= 0 {
		mark, size := utf8.DecodeRuneInString(whole[at:])
		if lead := strings.TrimLeft(whole[:at], "+-"); len(lead) < 1 || len(lead) > 3 || lead[0] == '0' {
			return 0, false, false
		}
		for group := range strings.SplitSeq(whole[at+size:], string(mark)) {
			if len(group) != 3 || !isDigits(group) {
				return 0, false, false
			}
		}
		whole, grouped = strings.ReplaceAll(whole, string(mark), ""), true
	}
	if hasFraction {
		whole += "." + fraction
	}
	value, ok = naming.ParsePlain(whole)
	return value, grouped, ok
}

func looksNumeric(cell string) bool {
	if _, _, withPoint := parseNumber(cell, '.'); withPoint {
		return true
	}
	_, _, withComma := parseNumber(cell, ',')
	return withComma
}

// looksMissing reports whether a feature's cell is a usual way to write "no value".
func looksMissing(cell string) bool {
	if cell != "" && isDigit(cell[len(cell)-1]) {
		return false
	}
	switch strings.ToLower(cell) {
	case "-", ".", "null", "none", "inf", "-inf", "+inf", "infinity", "-infinity", "-nan":
		return true
	}
	return looksBlank(cell)
}

// looksBlank is looksMissing for a column of text, where "none" or "-" may well be a value.
func looksBlank(cell string) bool {
	switch cell {
	case "", "?", "NA", "na", "N/A", "n/a", "<NA>", "<null>", "NULL":
		return true
	}
	return strings.EqualFold(cell, "nan") || strings.EqualFold(cell, "n/a") || isSheetError(cell)
}

func isSheetError(cell string) bool {
	switch cell {
	case "#N/A", "#n/a", "#DIV/0!", "#NUM!", "#VALUE!", "#REF!", "#NAME?", "#NULL!":
		return true
	}
	return false
}

// parseTruth reads true and false as pandas, R and spreadsheets write them.
func parseTruth(cell string) (value float64, ok bool) {
	if strings.EqualFold(cell, "true") {
		return 1, true
	}
	return 0, strings.EqualFold(cell, "false")
}
