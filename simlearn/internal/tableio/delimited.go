package tableio

import (
	"fmt"
	"slices"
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
	t := &table{width: l.width, names: l.names, unit: l.unit, notes: slices.Concat(file.encoding.notes(), l.notes), delimited: d}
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
	for r := (&record{line: firstLine}); text != ""; r.line += r.lines {
		text = r.split(text, d.separator)
		switch {
		case !d.spans(r.line):
		case filledWidth(r.cells) == 0:
			if len(r.cells) >= d.width && !d.isSheet {
				p.keys.blanks = append(p.keys.blanks, r.line)
			}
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
