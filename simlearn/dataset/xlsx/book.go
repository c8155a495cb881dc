package xlsx

import (
	"archive/zip"
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/goodsim/goodsim/simlearn/dataset"
)

// book is an open workbook.
type book struct {
	*excelize.File
	limits dataset.Limits
}

// convert returns a sheet as tab-separated text.
func convert(content []byte, options dataset.Options) (text []byte, notes []string, err error) {
	limits := options.Limits.WithDefaults()
	defer func() {
		if fault := recover(); fault != nil { // excelize trusts some of the positions in a file
			err = damaged(fmt.Errorf("%v", fault))
		}
	}()
	if err := checkParts(content, limits); err != nil {
		return nil, nil, err
	}
	size := int64(limits.Bytes) // as both limits, so that no part goes to a temporary file
	file, err := excelize.OpenReader(bytes.NewReader(content), excelize.Options{UnzipSizeLimit: size, UnzipXMLSizeLimit: size, ShortDatePattern: "yyyy-mm-dd"})
	if err != nil {
		return nil, nil, damaged(err)
	}
	defer func() { _ = file.Close() }()
	b := book{file, limits}
	name, err := b.chooseSheet(options.Sheet)
	if err != nil {
		return nil, nil, err
	}
	notes = []string{fmt.Sprintf("format: .xlsx, sheet %q", name)}
	if others := slices.DeleteFunc(b.GetSheetList(), func(other string) bool { return other == name }); len(others) > 0 {
		notes = append(notes, fmt.Sprintf("ignored the sheets %q", others))
	}
	s, err := b.readSheet(name)
	if err != nil {
		return nil, nil, fmt.Errorf("sheet %q: %w", name, err)
	}
	if options.Decimal == ',' || s.hasTypedCommas() {
		b.markTrueNumbers(s)
	}
	return s.text(), append(notes, s.notes...), nil
}

func damaged(err error) error {
	return fmt.Errorf("the workbook is damaged or cut short (%w); copy or save it again", err)
}

func overLimit(what, name string, limit int) error {
	return fmt.Errorf("%s, which is over the limit %s=%d; raise that limit if this is meant", what, name, limit)
}

// checkParts checks sizes, checksums and that each sheet is whole. Excelize would take a part that breaks off for a shorter one.
func checkParts(content []byte, limits dataset.Limits) error {
	archive, err := zip.NewReader(bytes.NewReader(content), int64(len(content)))
	if err != nil {
		return damaged(err)
	}
	size := 0.0
	for _, file := range archive.File {
		if size += float64(file.UncompressedSize64); size > float64(limits.Bytes) {
			return overLimit(fmt.Sprintf("unpacked, it holds at least %.0f bytes", size), "bytes", limits.Bytes)
		}
	}
	for _, file := range archive.File {
		var end tail
		r, err := file.Open()
		if err == nil {
			_, err = io.Copy(&end, r)
		}
		isSheet := strings.HasPrefix(file.Name, "xl/worksheets/") && strings.HasSuffix(file.Name, ".xml")
		if err == nil && isSheet && !bytes.Contains(end, []byte("worksheet>")) {
			err = errors.New(file.Name + " breaks off")
		}
		if err != nil {
			return damaged(err)
		}
	}
	return nil
}

// tail keeps the last bytes written to it.
type tail []byte

func (t *tail) Write(content []byte) (int, error) {
	const size = 256
	*t = append((*t)[max(0, len(*t)-size):], content[max(0, len(content)-size):]...)
	return len(content), nil
}

func (b book) chooseSheet(asked string) (string, error) {
	names := b.GetSheetList()
	if len(names) == 0 {
		return "", errors.New("it is an Office file with no sheets; save the table as .xlsx or CSV")
	}
	if asked != "" {
		if at := slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, asked) }); at >= 0 {
			return names[at], nil
		}
		if number, err := strconv.Atoi(asked); err == nil && 1 <= number && number <= len(names) {
			return names[number-1], nil
		}
		return "", fmt.Errorf("there is no sheet %q; the sheets are %q", asked, names)
	}
	tables := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return len(names) > 1 && !b.holdsTable(name) })
	switch len(tables) {
	case 0:
		return "", fmt.Errorf("none of the sheets %q shows a table of numbers; name one with the sheet option: "+
			`dataset.Options{Sheet: "SHEET"}`, names)
	case 1:
		return tables[0], nil
	}
	return "", fmt.Errorf("the sheets %q each hold a table; name one with the sheet option: "+
		`dataset.Options{Sheet: "SHEET"}`, tables)
}

// holdsTable reports whether a sheet is visible, and has two rows with a number near its top.
func (b book) holdsTable(name string) bool {
	rows, err := b.Rows(name)
	if isVisible, _ := b.GetSheetVisible(name); err != nil || !isVisible {
		return false
	}
	numeric := 0
	for i := 0; i < 200 && numeric < 2 && rows.Next(); i++ {
		if cells, _ := rows.Columns(excelize.Options{RawCellValue: true}); slices.ContainsFunc(cells, isNumber) {
			numeric++
		}
	}
	return numeric == 2
}

func isNumber(cell string) bool {
	_, err := strconv.ParseFloat(cell, 64)
	return err == nil
}

// showOnlyDates gives dates and times one format, and takes away all others. A cell whose
// shown value is then no number, while its stored value is one, is a date or a truth value.
func (b book) showOnlyDates() {
	if b.Styles == nil || b.Styles.CellXfs == nil {
		return
	}
	custom := map[int]string{}
	if b.Styles.NumFmts != nil {
		for _, format := range b.Styles.NumFmts.NumFmt {
			custom[format.NumFmtID] = cmp.Or(format.FormatCode16, format.FormatCode)
		}
		b.Styles.NumFmts = nil
	}
	literals := regexp.MustCompile(`"[^"]*"|[\\_*].|\[[^\]]*[^\]hms]\]|\[\$[^\]]*\]|general`)
	for i, style := range b.Styles.CellXfs.Xf {
		if style.NumFmtID == nil {
			continue
		}
		const general, dateAndTime = 0, 22
		id, shown := *style.NumFmtID, general
		isDate := 14 <= id && id <= 22 || 27 <= id && id <= 36 || 45 <= id && id <= 47 || 50 <= id && id <= 58
		if code, isCustom := custom[id]; isCustom {
			isDate = strings.ContainsAny(literals.ReplaceAllString(strings.ToLower(code), ""), "ymdhs")
		}
		if isDate {
			shown = dateAndTime
		}
		b.Styles.CellXfs.Xf[i].NumFmtID = &shown
	}
}
