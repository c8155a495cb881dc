package tableio

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	tables "github.com/goodsim/goodsim/internal/table"
)

// ReadColumns reads a delimited file whose header has the given names, in any order, and beside any others.
// It gives take each row's cells under those, as text.
func ReadColumns(path string, names []string, limits Limits, take func(cells []string) error) error {
	text, err := readWhole(path, limits.WithDefaults())
	if errors.Is(err, os.ErrNotExist) {
		return err
	}
	if err == nil {
		err = takeColumns(text, names, take)
	}
	switch name := filepath.Base(path); {
	case err == nil:
		return nil
	case strings.HasPrefix(err.Error(), "line "):
		return fmt.Errorf("%s %w", name, err)
	default:
		return fmt.Errorf("%s: %w", name, err)
	}
}

func readWhole(path string, limits Limits) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	content, _, err := unpack(file, limits)
	if err != nil {
		return "", err
	}
	text, err := surveyText(content, limits)
	if err != nil {
		return "", err
	}
	return text.whole()
}

// findHeader returns the separator under which one of the first lines has all the names, that line, and their places.
func findHeader(text string, names []string) (separator rune, header *record, places []int) {
	const mostLines = 20
	for _, separator := range []rune{',', ';', '\t', '|', ' '} {
		for r := range records(text, 1, separator) {
			places = places[:0]
			for _, name := range names {
				places = append(places, slices.IndexFunc(r.cells, func(cell string) bool { return strings.EqualFold(cell, name) }))
			}
			if slices.Min(places) >= 0 {
				return separator, r, places
			}
			if r.line >= mostLines {
				break
			}
		}
	}
	return 0, nil, nil
}

func takeColumns(text string, names []string, take func(cells []string) error) error {
	separator, header, places := findHeader(text, names)
	if header == nil {
		return fmt.Errorf("%w that names the columns %s", tables.ErrNoHeader, strings.Join(names, ", "))
	}
	for i, name := range names {
		if slices.ContainsFunc(header.cells[places[i]+1:], func(cell string) bool { return strings.EqualFold(cell, name) }) {
			return fmt.Errorf("the header has the column %q twice", name)
		}
	}
	width, cells, taken := filledWidth(header.cells), make([]string, len(names)), 0
	for r := range records(text, 1, separator) {
		if r.line <= header.line || strings.HasPrefix(r.cells[0], "# ") || slices.Equal(r.cells, header.cells) {
			continue
		}
		err := r.err
		if err == nil && (len(r.cells) <= slices.Max(places) || filledWidth(r.cells) > width) {
			err = fmt.Errorf("the header has %d columns, but this row has %d", width, filledWidth(r.cells))
		}
		if err == nil {
			for i, place := range places {
				cells[i] = r.cells[place]
			}
			err = take(cells)
		}
		if err != nil {
			return fmt.Errorf("line %d: %w", r.line, err)
		}
		taken++
	}
	if taken == 0 {
		return errors.New("it has a header, but no rows")
	}
	return nil
}
