package tableio

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// splitting is how well a separator divides the first lines.
type splitting struct {
	separator rune
	rows      []record // those of the usual width
	score     float64
}

func splitWith(text string, separator rune) splitting {
	s := splitting{separator: separator}
	if !strings.ContainsRune(text, separator) && separator != ' ' {
		return s
	}
	rows := sampleOf(text, separator)
	width := usualWidth(rows)
	for _, r := range rows {
		if width > 1 && len(r.cells) == width && !r.isComment(width) {
			s.rows = append(s.rows, r)
			s.score += 1 + min(0.5, float64(countCells(r.cells, looksNumeric))/float64(filledWidth(r.cells)))
		}
	}
	return s
}

// guessSeparator picks the separator that gives rows of equal width, full of numbers.
func guessSeparator(text string) (rune, error) {
	if long := 1 << 20; len(text) > long { // a few long lines say enough
		end := long + strings.IndexByte(text[long:], '\n')
		text = text[:min(end, 4*long)]
	}
	best, all := splitting{separator: ','}, []splitting{}
	for _, separator := range []rune{'\t', ';', ',', '|', ' '} {
		s := splitWith(text, separator)
		if all = append(all, s); s.score > best.score {
			best = s
		}
	}
	if best.separator != ',' {
		return best.separator, nil
	}
	// Decimal commas also divide rows evenly, and leave the halves of numbers as numbers.
	for _, rival := range all {
		switch {
		case rival.separator == ',' || len(rival.rows) < len(best.rows) || !rival.hasDecimalCommas():
		case rival.separator == ' ' && len(best.rows[0].cells) == 2:
			return 0, errors.New("the separator could be a comma, or spaces between numbers with a decimal comma; say which with the separator option: " +
				`dataset.Options{Separator: ','} or dataset.Options{Separator: ' '}`)
		default:
			return rival.separator, nil
		}
	}
	return ',', nil
}

// hasDecimalCommas reports whether most rows hold a comma inside a number.
func (s splitting) hasDecimalCommas() bool {
	isDecimal := func(cell string) bool {
		return strings.Contains(cell, ",") && isDigit(cell[len(cell)-1]) && looksNumeric(cell)
	}
	count := 0
	for _, r := range s.rows {
		if slices.ContainsFunc(r.cells, isDecimal) {
			if count++; s.separator == ' ' && slices.ContainsFunc(r.cells, func(cell string) bool { return strings.HasSuffix(cell, ",") }) {
				return false
			}
		}
	}
	return 2*count > len(s.rows)
}

func separatorName(separator rune) string {
	if name, known := map[rune]string{',': "comma", ';': "semicolon", '\t': "tab", ' ': "spaces"}[separator]; known {
		return name
	}
	return strconv.QuoteRune(separator)
}
