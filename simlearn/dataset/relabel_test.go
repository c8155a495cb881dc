package dataset

import (
	"fmt"
	"strings"
	"testing"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func TestRelabelMergesSwapsAndUnlabels(t *testing.T) {
	const text = "v,class\n1,oak\n2,Oak \n3,?\n4,pine\n5,\n6,1.0\n"
	wantNotes(t, Must(parse(text, Options{})), "the relabel option merges them")
	WantErrors(t, map[string]error{"a single row; if it is misspelt": ErrorOf(Must(parse(text, Options{})).Split(Plan{Labels: 2}))})
	d := Must(parse(text, Options{Relabel: map[string]string{"Oak": "oak", "?": "", "1": "pine", "elm": "oak", "": "oak"}}))
	if got := fmt.Sprint(d.Classes, d.Y); got != "[oak pine] [0 0 -1 1 -1 1]" {
		t.Errorf("merged into %s", got)
	}
	wantNotes(t, d, `relabeled "Oak" as "oak"`, `"?" are unlabeled`, `no row has the label "elm"`)
	d = Must(parse("v,class\n1,a\n2,b\n", Options{Relabel: map[string]string{"a": "b", "b": "a"}}))
	if got := fmt.Sprint(d.Classes, d.Y); got != "[a b] [1 0]" {
		t.Errorf("swapped into %s", got)
	}
}

func TestTheTrainingOptionsReadNewRows(t *testing.T) {
	options := Options{Label: "kind", Drop: []string{"date"}, OneHot: []string{"site"}, Relabel: map[string]string{"b": "c"}}
	train := Must(parse("date,site,kind,v\nmay,north,a,1\njune,south,b,2\n", options))
	const fresh = "v,site,remark\n3,south,torn\n"
	WantErrors(t, map[string]error{"Options.Features": ErrorOf(parse(fresh, Options{Label: "kind"}))})
	options.Features = train.Features
	d := Must(parse(fresh, options))
	if got := fmt.Sprint(d.Features, d.X.RawMatrix().Data, d.Y); got != "[site=north site=south v] [0 1 3] [-1]" {
		t.Errorf("read %s", got)
	}
	wantNotes(t, d, `there is no column "kind"`, "label: none")
	if notes := fmt.Sprint(d.Notes); strings.Contains(notes, "relabel") {
		t.Errorf("rows with no labels have the notes %s", notes)
	}
	WantErrors(t, map[string]error{"site": ErrorOf(parse("v,remark\n3,torn\n", options))})
}
