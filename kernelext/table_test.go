package kernelext

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/viz"
)

func TestWhatASanitisedExportShowsOfATableHasOnlyTagsThatItKeeps(t *testing.T) {
	table := viz.Table{
		Title: "scores", Header: []string{"method", "iris"}, Rows: [][]string{{"<hr>", "0.9 ± 0.1"}},
		Warnings: []string{"a doubt"}, Routine: []string{"a log"}, Notes: []string{"a doubt", "a hint", "a log"},
	}
	hidden, shown, _ := strings.Cut(tableHTML(table), `<div class="goodsim-as-text" style="display:none">`)
	if want := `<div class="` + hiddenClass + `" style="display:block">` + table.HTML() + `</div>`; hidden != want {
		t.Error(hidden)
	}
	words := strings.Fields(regexp.MustCompile(`<.*?>`).ReplaceAllString(shown, " "))
	if got := strings.Join(words, " "); got != "Warning: a doubt scores method iris &lt;hr&gt; 0.9 ± 0.1 a hint" {
		t.Error(got)
	}
	table.Header, table.Rows, table.Routine = nil, nil, nil
	allowed := strings.Fields("a abbr acronym b blockquote code em i li ol strong ul div pre span")
	for _, tag := range regexp.MustCompile(`<(\w+)`).FindAllStringSubmatch(shown+tableHTML(table), -1) {
		if !slices.Contains(allowed, tag[1]) {
			t.Errorf("%s prints as markup", tag[1])
		}
	}
}
