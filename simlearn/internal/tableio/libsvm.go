package tableio

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// libsvm is a file whose rows are a label and then index:value pairs, as LIBSVM and SVMlight have them.
type libsvm struct {
	file         *textFile
	limits       Limits
	first, width int // the index of the first feature, and the number of features
}

// looksLikeLIBSVM reports whether the first row and most others are pairs of numbers after a label.
func looksLikeLIBSVM(head string) bool {
	rows, fitting, paired := 0, 0, 0
	for line := range strings.Lines(head) {
		if line = trimCell(line); line == "" || line[0] == '#' {
			continue
		}
		pairs, allNumbers := 0, true
		label, _, err := splitLIBSVM(line, math.MaxInt, func(_ int, cell string) {
			_, isNumber := naming.ParsePlain(cell)
			pairs, allNumbers = pairs+1, allNumbers && (isNumber || looksMissing(cell))
		})
		if errors.Is(err, errIndexOrder) && allNumbers {
			pairs, err = pairs+1, nil // for the reader to report
		}
		isNumber := looksNumeric(label) || strings.Trim(label, "0123456789,") == ""
		// A heading, or a lone time of day, is not enough.
		if rows++; err == nil && allNumbers && (isNumber || pairs > 0 && !strings.ContainsAny(label, ",;|")) && (label != "" || pairs != 1 || rows > 1) {
			fitting, paired = fitting+1, paired+pairs
		} else if rows == 1 {
			return false
		}
	}
	return paired > 0 && 2*fitting >= rows
}

var errIndexOrder = errors.New("the indices of a row must rise")

// splitLIBSVM calls pair with each index and its value, and returns the label, which may be left out.
func splitLIBSVM(line string, mostFeatures int, pair func(index int, cell string)) (label string, hasQuery bool, err error) {
	line, _, _ = strings.Cut(line, "#")
	last, isFirst := -1, true
	for word := range strings.FieldsSeq(line) {
		name, cell, isPair := strings.Cut(word, ":")
		if isFirst && !isPair {
			label, isFirst = word, false
			continue
		}
		if isFirst = false; name == "qid" && isPair {
			hasQuery = true
			continue
		}
		index, err := strconv.Atoi(name)
		switch {
		case !isPair || cell == "" || index < 0 || errors.Is(err, strconv.ErrSyntax):
			return "", false, fmt.Errorf("%s is not an index:value pair; fix it", naming.Quoted(word))
		case index > mostFeatures:
			return "", false, overLimit("there is a feature index of "+naming.Quoted(name), "features", mostFeatures)
		case index <= last:
			return label, false, fmt.Errorf("index %d follows index %d; %w", index, last, errIndexOrder)
		}
		pair(index, cell)
		last = index
	}
	return label, hasQuery, nil
}

// libsvmSurvey is what a first pass finds in a block.
type libsvmSurvey struct {
	rows, highest     int
	hasZero, hasQuery bool
	labels            []string // the first few
}

func (l *libsvm) survey(b block) (s libsvmSurvey, err error) {
	err = l.file.eachLine(b, '#', func(number int, line string) error {
		label, hasQuery, err := splitLIBSVM(line, l.limits.Features, func(index int, _ string) {
			s.highest, s.hasZero = max(s.highest, index), s.hasZero || index == 0
		})
		if strings.Contains(label, ",") {
			err = fmt.Errorf("%s is several labels, but a row can have only one class; keep one", naming.Quoted(label))
		}
		if s.rows, s.hasQuery = s.rows+1, s.hasQuery || hasQuery; len(s.labels) < sampleRows && b.firstLine <= sampleRows {
			s.labels = append(s.labels, strings.Clone(label))
		}
		return atLine(number, err)
	})
	return s, err
}

func openLIBSVM(file *textFile, options Options) (*table, error) {
	l := &libsvm{file: file, limits: options.Limits}
	surveys := make([]libsvmSurvey, len(file.blocks))
	err := parallel.For(context.Background(), len(surveys), func(i int) (err error) {
		surveys[i], err = l.survey(file.blocks[i])
		return err
	})
	if err != nil {
		return nil, err
	}
	t := &table{unit: "line", endsWithLabel: true, mostEntries: mostEntries(file)}
	var all libsvmSurvey
	for i, s := range surveys {
		all = libsvmSurvey{all.rows + s.rows, max(all.highest, s.highest), all.hasZero || s.hasZero, all.hasQuery || s.hasQuery, append(all.labels, s.labels...)}
		t.pieces = append(t.pieces, piece{s.rows, func(p *part) error { return l.addRows(p, file.blocks[i]) }})
	}
	if all.rows == 0 {
		return nil, errNoRows
	}
	if t.names, err = l.settleColumns(all, options); err != nil {
		return nil, err
	}
	t.width, t.notes = l.width+1, append(file.encoding.notes(), fmt.Sprintf("format: LIBSVM, with indices from %d", l.first))
	if all.hasQuery {
		t.notes = append(t.notes, "ignored the qid of each row")
	}
	t.isText = func(int) bool { return false }
	t.sample = func(column int) []string {
		if column == l.width {
			return all.labels
		}
		return nil
	}
	return t, nil
}

// settleColumns decides the first index and the width. A feature is named after its index, so
// a model knows which index came first even if the rows to predict never use it.
func (l *libsvm) settleColumns(all libsvmSurvey, options Options) (names []string, err error) {
	lowest, highest, byIndex := indexRange(options.Features)
	declaresZero := strings.Contains(l.file.head, "# Column indices are zero-based") // scikit-learn's comment
	if options.Format == "libsvm0" || options.Format == "" && (all.hasZero || declaresZero || byIndex && lowest == 0) {
		l.first = 0
	} else if l.first = 1; all.hasZero {
		return nil, errors.New("there is an index 0, but the indices of the format libsvm start at 1; " +
			`read it with dataset.Options{Format: "libsvm0"}`)
	}
	if byIndex && l.first == 0 && naming.CountsFrom(1, options.Features) && all.highest < highest {
		if options.Format == "" && !declaresZero {
			return nil, errors.New("there is an index 0, but the features to read start at x1; if index 0 stands for x1, " +
				`read it with dataset.Options{Format: "libsvm0"}`)
		}
		byIndex = false
	}
	if !byIndex && options.Features != nil {
		l.width = max(all.highest+1-l.first, len(options.Features))
		return nil, nil
	}
	l.width = max(all.highest, highest) + 1 - l.first
	if err := l.limits.checkWidth(l.width); err != nil {
		return nil, err
	}
	check := l.limits.checkTable
	if options.Sparse || l.limits.needsSparse(all.rows, l.width, mostEntries(l.file)) {
		check = l.limits.checkSparse
	}
	if err := check(all.rows, l.width-len(options.Drop)); err != nil && options.Features == nil {
		return nil, err
	}
	for j := range l.width {
		names = append(names, "x"+strconv.Itoa(l.first+j))
	}
	return append(names, "label"), nil
}

// indexRange returns the lowest and highest index among names like x7 and x7=red, if all are such.
func indexRange(features []string) (lowest, highest int, ok bool) {
	var indices []int
	for _, name := range features {
		name, _, _ = strings.Cut(name, "=")
		digits, found := strings.CutPrefix(name, "x")
		index, err := strconv.ParseInt(digits, 10, 32)
		if !found || err != nil || index < 0 {
			return 0, 0, false
		}
		indices = append(indices, int(index))
	}
	if indices == nil {
		return 0, 0, false
	}
	return slices.Min(indices), slices.Max(indices), true
}

func (l *libsvm) addRows(p *part, b block) error {
	r := &record{cells: make([]string, l.width+1), numbers: make([]float64, l.width+1), filled: []int{}}
	return l.file.eachLine(b, '#', func(number int, line string) error {
		for _, j := range r.filled {
			r.cells[j], r.numbers[j] = "", 0
		}
		r.filled = r.filled[:0]
		isWithin := true
		label, _, err := splitLIBSVM(line, l.limits.Features, func(index int, cell string) {
			j := index - l.first
			if isWithin = isWithin && 0 <= j && j < l.width; !isWithin {
				return
			}
			r.filled = append(r.filled, j)
			var isNumber bool
			if r.numbers[j], isNumber = naming.ParsePlain(cell); !isNumber {
				r.cells[j], r.numbers[j] = cell, math.NaN()
			}
		})
		if err != nil || !isWithin {
			return errChanged // the survey passed it
		}
		r.line, r.cells[l.width], r.numbers[l.width] = number, label, math.NaN()
		return p.addRow(r)
	})
}
