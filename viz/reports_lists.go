package viz

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"unicode/utf8"
)

const (
	mostListRows    = 30 // a list up to this long is shown whole
	firstListRows   = 10 // of a longer one
	mostListColumns = 20
)

// listTables presents a slice, an array or a map. It returns nil for anything else, and for what has a text of its own.
func listTables(result any) []Table {
	v := reflect.ValueOf(result)
	isList := v.Kind() == reflect.Slice || v.Kind() == reflect.Array
	if _, isBytes := result.([]byte); isBytes || hasText(v) || !isList && v.Kind() != reflect.Map {
		return nil
	}
	if v.Len() == 0 {
		return []Table{{Notes: []string{"none"}}}
	}
	if !isList {
		return []Table{mapTable(v)}
	}
	shown := shownOf(v.Len())
	keys, items := make([]string, shown), make([]reflect.Value, shown)
	for i := range shown {
		keys[i], items[i] = strconv.Itoa(i), v.Index(i)
	}
	overview, hasOverview := listOverview(v)
	if !hasOverview {
		return []Table{itemsTable("row", keys, items, v.Len())}
	}
	shown = min(shown, firstListRows)
	first := Table{Title: shareOfList(shown, v.Len()), Header: append([]string{"row"}, keys[:shown]...)}
	first.Rows = [][]string{{"value"}}
	for _, item := range items[:shown] {
		first.Rows[0] = append(first.Rows[0], valueText(item))
	}
	return []Table{overview, first}
}

func shownOf(total int) int {
	if total > mostListRows {
		return firstListRows
	}
	return total
}

func shareOfList(shown, total int) string {
	if shown == total {
		return fmt.Sprintf("all %d", total)
	}
	return fmt.Sprintf("the first %d of %d", shown, total)
}

// listOverview counts values that repeat, as predictions do, and gives the range of many other numbers.
func listOverview(list reflect.Value) (t Table, ok bool) {
	sample := list.Index(0)
	isNumber := sample.CanInt() || sample.CanUint() || sample.CanFloat()
	if !isNumber && sample.Kind() != reflect.String && sample.Kind() != reflect.Bool {
		return Table{}, false
	}
	counts := map[any]int{}
	for _, item := range list.Seq2() {
		counts[item.Interface()]++
	}
	switch total := list.Len(); {
	case !isNumber && len(counts) < total, len(counts) <= mostListRows && 2*len(counts) <= total:
		return countsTable(counts, total), true
	case isNumber && total > mostListRows:
		return numbersTable(list), true
	}
	return Table{}, false
}

func countsTable(counts map[any]int, total int) Table {
	t := Table{Title: fmt.Sprintf("%d values, %d different", total, len(counts)), Header: []string{"value", "count", "share"}}
	values := slices.SortedFunc(maps.Keys(counts), func(a, b any) int {
		return compareValues(reflect.ValueOf(a), reflect.ValueOf(b))
	})
	if len(values) > mostListRows {
		slices.SortStableFunc(values, func(a, b any) int { return counts[b] - counts[a] })
		values = values[:mostListRows]
		t.Notes = []string{fmt.Sprintf("These are the %d most frequent.", mostListRows)}
	}
	for _, value := range values {
		count := max(1, counts[value]) // a NaN is a key that cannot be found again
		share := fmt.Sprintf("%.1f%%", 100*float64(count)/float64(total))
		t.Rows = append(t.Rows, []string{valueText(reflect.ValueOf(value)), strconv.Itoa(count), share})
	}
	return t
}

func numbersTable(list reflect.Value) Table {
	var numbers []float64
	for _, item := range list.Seq2() {
		number := item.Convert(reflect.TypeFor[float64]()).Float()
		if !math.IsNaN(number) {
			numbers = append(numbers, number)
		}
	}
	t := Table{Title: fmt.Sprintf("%d numbers", list.Len())}
	if count := len(numbers); count > 0 {
		slices.Sort(numbers)
		mean := 0.0
		for _, number := range numbers {
			mean += number / float64(count)
		}
		t.addColumn("least", "%.6g", numbers[0])
		t.addColumn("median", "%.6g", numbers[(count-1)/2]/2+numbers[count/2]/2)
		t.addColumn("mean", "%.6g", mean)
		t.addColumn("most", "%.6g", numbers[count-1])
	}
	if len(numbers) < list.Len() {
		t.addColumn("NaN", "%d", list.Len()-len(numbers))
	}
	return t
}

func mapTable(m reflect.Value) Table {
	var entries [][2]reflect.Value
	for key, value := range m.Seq2() {
		entries = append(entries, [2]reflect.Value{key, value})
	}
	slices.SortFunc(entries, func(a, b [2]reflect.Value) int { return compareValues(a[0], b[0]) })
	var keys []string
	var items []reflect.Value
	for _, entry := range entries[:min(mostListRows, len(entries))] {
		keys, items = append(keys, valueText(entry[0])), append(items, entry[1])
	}
	return itemsTable("key", keys, items, m.Len())
}

func compareValues(a, b reflect.Value) int {
	switch {
	case a.CanInt():
		return cmp.Compare(a.Int(), b.Int())
	case a.CanUint():
		return cmp.Compare(a.Uint(), b.Uint())
	case a.CanFloat():
		return cmp.Compare(a.Float(), b.Float())
	}
	return cmp.Compare(valueText(a), valueText(b))
}

// itemsTable gives each item a row, and each field of a struct or place in an inner list a column.
func itemsTable(keyName string, keys []string, items []reflect.Value, total int) Table {
	t := Table{Header: []string{keyName}}
	if len(items) < total {
		t.Title = shareOfList(len(items), total)
	}
	for i, item := range items {
		row := []string{keys[i]}
		names, parts := partsOf(item)
		if len(parts) > mostListColumns {
			t.Notes = []string{fmt.Sprintf("Only the first %d columns are shown.", mostListColumns)}
		}
		for j, part := range parts[:min(len(parts), mostListColumns)] {
			t.Header = append(t.Header[:1:1], withNew(t.Header[1:], names[j])...)
			column := 1 + slices.Index(t.Header[1:], names[j])
			row = append(row, make([]string, max(0, column+1-len(row)))...)
			row[column] = valueText(part)
		}
		t.Rows = append(t.Rows, row)
	}
	return t
}

// partsOf returns the exported fields of a struct, the start of a list, or else the value itself.
func partsOf(v reflect.Value) (names []string, parts []reflect.Value) {
	inner := v
	for depth := 0; depth < 3 && (inner.Kind() == reflect.Pointer || inner.Kind() == reflect.Interface); depth++ {
		inner = inner.Elem()
	}
	switch inner.Kind() {
	case reflect.Struct:
		for field, value := range inner.Fields() {
			if field.IsExported() || !hasText(v) && !hasExportedField(inner) {
				names, parts = append(names, field.Name), append(parts, value)
			}
		}
	case reflect.Slice, reflect.Array:
		for j := range min(inner.Len(), mostListColumns+1) {
			names, parts = append(names, strconv.Itoa(j)), append(parts, inner.Index(j))
		}
		return names, parts
	}
	if parts == nil {
		return []string{"value"}, []reflect.Value{v}
	}
	return names, parts
}

// hasExportedField is false for the structs that people declare in a hurry, in a cell.
func hasExportedField(v reflect.Value) bool {
	return slices.ContainsFunc(reflect.VisibleFields(v.Type()), reflect.StructField.IsExported)
}

func hasText(v reflect.Value) bool {
	if !v.IsValid() || !v.CanInterface() {
		return false
	}
	switch v.Interface().(type) {
	case fmt.Stringer, error:
		return true
	}
	return false
}

func valueText(v reflect.Value) string {
	const mostLetters = 300
	if v.Kind() == reflect.Interface && !v.IsNil() {
		v = v.Elem()
	}
	text := fmt.Sprint(v)
	switch {
	case v.CanFloat() && !hasText(v):
		return strconv.FormatFloat(v.Float(), 'g', 6, 64)
	case text == "":
		return `""`
	case utf8.RuneCountInString(text) > mostLetters:
		return string([]rune(text)[:mostLetters]) + " …"
	}
	return text
}
