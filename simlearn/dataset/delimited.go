package dataset

import (
	"fmt"
	"slices"
	"strings"
)

// delimited is a text file with a separator between its cells.
type delimited struct {
	*layout
	file    *textFile
	blocks  []block // of the table's pieces
	isSheet bool    // its numbers have a decimal point, whatever its text cells have
}

func openDelimited(file *textFile, options Options, isSheet bool) (*table, error) {
	l, err := findLayout(file, options, isSheet)
	if err != nil {
		return nil, err
	}
	d := &delimited{layout: l, file: file, blocks: file.blocks, isSheet: isSheet}
	t := &table{width: l.width, names: l.names, unit: l.unit, notes: slices.Concat(file.notes, l.notes), delimited: d}
	t.sample = func(column int) []string { return columnOf(l.sample, column) }
	t.isText = func(column int) bool { return looksLikeText(t.sample(column)) }
	for _, b := range d.blocks {
		// A row takes a byte for each cell, which bounds the room for a file of mostly blank lines.
		rows := min(b.lines, b.firstLine+b.lines-l.firstLine, int(b.size)/l.width+1)
		t.pieces = append(t.pieces, d.piece(b, max(0, rows)))
	}
	return t, nil
}

func (d *delimited) piece(b block, rows int) piece {
	return piece{rows, func(p *part) error {
		return d.file.use(b, func(text string) error { return d.addRows(p, text, b.firstLine) })
	}}
}

func (d *delimited) asOnePiece(pieces []piece) []piece {
	d.blocks = []block{joined(d.blocks)}
	return []piece{d.piece(d.blocks[0], (&table{pieces: pieces}).mostRows())}
}

// countRows replaces each piece's bound, which takes in blank lines and comments, by its rows.
func (d *delimited) countRows(pieces []piece) error {
	for i, b := range d.blocks {
		err := d.file.use(b, func(text string) error {
			pieces[i].rows = 0
			for r := range records(text, b.firstLine, d.separator) {
				if d.spans(r.line) && !r.isComment(d.width) {
					pieces[i].rows++
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (d *delimited) addRows(p *part, text string, firstLine int) error {
	isPlain := strings.ContainsRune(",;\t| ", d.separator) && d.separator != p.options.Decimal && len(p.marks) == 0 && !slices.Contains(p.columns.oneHot, true)
	for r := (&record{line: firstLine}); text != ""; r.line += r.lines {
		if isPlain && d.spans(r.line) {
			if size := d.addPlainRow(p, text); size > 0 {
				text, r.lines = text[size:], 1
				continue
			}
		}
		text = r.split(text, d.separator)
		switch {
		case !d.spans(r.line) || filledWidth(r.cells) == 0:
		case r.isComment(d.width):
			p.remark(commentLine, r, noColumn)
		case r.err != nil:
			return fmt.Errorf("%s %d: %w", d.unit, r.line, r.err)
		case d.repeatsHeader(r):
			p.remark(repeatedHeader, r, noColumn)
		case len(r.cells) < d.width || filledWidth(r.cells) > d.width:
			ragged := fmt.Errorf("%s %d: the table has %d columns, but this row has %d%s",
				d.unit, r.line, d.width, min(len(r.cells), max(d.width, filledWidth(r.cells))), d.readAs)
			if err := p.fault(&cellError{line: r.line, place: noColumn, kind: raggedRow, error: ragged}); err != nil {
				return err
			}
		default:
			if r.lines > 1 {
				p.remark(brokenLine, r, noColumn)
			}
			if err := p.addRow(r); err != nil {
				return err
			}
		}
	}
	return nil
}

// addPlainRow adds the row at the start of text in one pass, and returns its size. For
// anything but plain numbers and simple text it returns 0, and leaves the row to addRows.
func (d *delimited) addPlainRow(p *part, text string) (size int) {
	row, c := p.nextRow(), p.columns
	separator, decimal := byte(d.separator), byte(p.options.Decimal)
	if row == nil {
		return 0
	}
	at, label := 0, ""
	for j, place := range c.places {
		if j > 0 {
			if text[at] != separator {
				return 0
			}
			at++
		}
		for text[at] == ' ' { // a line feed ends the text, so no loop runs off it
			at++
		}
		start := at
		if place == noColumn {
			var cell string
			if cell, at = scanText(text, at, separator); at < 0 || j == 0 && cell != "" && strings.IndexByte("#%/", cell[0]) >= 0 {
				return 0
			}
			if j == c.label {
				label = cell
			}
		} else if digit := text[at] - '0'; digit < 10 && text[at+1] == separator {
			row[place], at = float64(digit), at+1
		} else if text[at] == '"' {
			if row[place], at = scanNumber(text, start+1, decimal); at == start+1 || text[at] != '"' {
				return 0
			}
			at++
		} else if row[place], at = scanNumber(text, at, decimal); at == start {
			return 0
		}
	}
	for text[at] == separator || text[at] == ' ' {
		at++
	}
	if text[at] != '\n' || d.names != nil && c.label != noColumn && label == d.names[c.label] {
		return 0
	}
	p.closeRow(label)
	return at + 1
}

// scanText reads the cell at text[start], bare or in quotes. The end is negative if it is not that simple.
func scanText(text string, start int, separator byte) (cell string, end int) {
	if text[start] == '"' {
		for end = start + 1; text[end] != '"'; end++ {
			if text[end] == '\n' {
				return "", -1
			}
		}
		return trimCell(text[start+1 : end]), end + 1
	}
	for end = start; text[end] != separator && text[end] != '\n'; end++ {
		if c := text[end]; c == '"' || separator == ' ' && (c < ' ' || c > '~') {
			return "", -1
		}
	}
	if end == start && separator == ' ' {
		return "", -1
	}
	return trimCell(text[start:end]), end
}
