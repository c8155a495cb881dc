package parquet

import (
	"bytes"
	"fmt"
	"os"
	"testing"

	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func sample(name string, options dataset.Options) (*dataset.Data, error) {
	return ReadFile("testdata/"+name+".parquet", options)
}

func TestWhatPandasAndArrowWrite(t *testing.T) {
	const x = " [1.5 0 -2 0 4 0.25 3 0 0 -8 100 6] "
	for name, want := range map[string]string{
		"pandas":     "7 [höhe mass 猫]" + x + "[a bé] [0 1 -1 0]",
		"embeddings": "9223372036854775809 [embedding_0 embedding_1 embedding_2]" + x + "[false true] [1 0 -1 1]",
		"odd":        "0 [gaps_0 gaps_1] [1 2 3 3 3 4 5 3] [a bé] [0 1 -1 0]",
	} {
		var options dataset.Options
		if name == "odd" {
			options = dataset.Options{Drop: []string{"day", "tags", "ragged"}, Missing: dataset.MissingMean}
		}
		d := Must(sample(name, options))
		if got := fmt.Sprintf("%s %v %v %v %v", d.ID(0), d.Features, d.X.RawMatrix().Data, d.Classes, d.Y); got != want {
			t.Errorf("%s gives %s, want %s", name, got, want)
		}
	}
	whole := Must(os.ReadFile("testdata/pandas.parquet"))
	WantErrors(t, map[string]error{
		`"tags" holds lists of STRING`:  ErrorOf(sample("odd", dataset.Options{})),
		`row 1, column "ragged"`:        ErrorOf(sample("odd", dataset.Options{Drop: []string{"tags"}})),
		`column "day"`:                  ErrorOf(sample("odd", dataset.Options{Drop: []string{"tags", "ragged"}})),
		"over the limit rows=3":         ErrorOf(sample("pandas", dataset.Options{Limits: dataset.Limits{Rows: 3}})),
		"over the limit cells=9":        ErrorOf(sample("embeddings", dataset.Options{Limits: dataset.Limits{Cells: 9}})),
		"damaged or cut short":          ErrorOf(Read(bytes.NewReader(whole[:len(whole)-9]), "f", dataset.Options{})),
		"read it with parquet.ReadFile": ErrorOf(dataset.ReadFile("testdata/pandas.parquet", dataset.Options{})),
	})
}

func FuzzRead(f *testing.F) {
	for _, name := range []string{"pandas", "embeddings", "odd"} {
		f.Add(Must(os.ReadFile("testdata/" + name + ".parquet")))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		if d, err := Read(bytes.NewReader(content), "f", dataset.Options{Limits: dataset.Limits{Cells: 1e6}}); err == nil && d.Check() != nil {
			t.Error(d.Check())
		}
	})
}
