package dataset

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func readPairsOf(t *testing.T, ids []string, content string) (*Data, error) {
	d := Must(New[string](mat.NewDense(4, 1, []float64{1, 2, 3, 4}), nil))
	d.IDs = ids
	path := filepath.Join(t.TempDir(), "pairs.csv")
	Must(0, os.WriteFile(path, []byte(content), 0o644))
	return d.ReadPairs(path)
}

func TestPairsReadAsUsersSaveThem(t *testing.T) {
	for _, content := range []string{
		"a,b,same\nx,7,1\n7,é z,0\n",
		"\ufeffSame;B;A;note\r\nTRUE;7;x;ok\r\n\r\nFALSE;\"é z\";7;\r\n",
		",a,b,same\n0,x,7.0,1.0\n1,7.0,é z,-1.0",
		"exported today\na\tb\tsame\n x \t7\tyes\n7\té z\tno\n",
	} {
		d, err := readPairsOf(t, []string{"x", "7", "é z", "w"}, content)
		if err != nil || !slices.Equal(d.Pairs, []Pair{{0, 1, true}, {1, 2, false}}) {
			t.Errorf("%q gives %v, %v", content, d, err)
		}
	}
}

func TestBadPairsNameTheirLine(t *testing.T) {
	read := func(lines string) error { return ErrorOf(readPairsOf(t, []string{"x", "y", "t", "t"}, lines)) }
	outside := Must(New[string](mat.NewDense(1, 1, nil), nil))
	outside.Triplets = []Triplet{{0, 0, 1}}
	WantErrors(t, map[string]error{
		`line 3: data has no row with the id "q"`:  read("a,b,same\nx,y,1\nx,q,1\n"),
		`line 2: several rows`:                     read("a,b,same\nx,t,1\n"),
		`line 2: same is "2"`:                      read("a,b,same\nx,y,2\n"),
		`line 2: same is ""`:                       read("a,b,same\nx,y,\n"),
		"line 2: the header has 3 columns":         read("a,b,same\nx,y\n"),
		`line 2: it has the row "x" twice`:         read("a,b,same\nx,x,1\n"),
		"line 3: an earlier line says the reverse": read("a,b,same\nx,y,1\ny,x,0\n"),
		`the header has the column "a" twice`:      read("a,a,b,same\nx,y,y,1\n"),
		"names the columns a, b, same":             read("x,y,1\n"),
		"no rows":                                  read("a,b,same\n"),
		"numbered from 0 to 3":                     ErrorOf(readPairsOf(t, nil, "a,b,same\n1,4,1\n")),
		"triplet 0":                                outside.Check(),
	})
}

func TestDrawnPairsAreDistinctTrueAndNested(t *testing.T) {
	data := Must(Must(Load("iris")).Rows([]int{0, 1, 2, 50, 51, 100}))
	all := Must(data.DrawPairs(8, 3))
	for i, p := range all.Pairs {
		if p.Same != (data.Y[p.A] == data.Y[p.B]) || p.Same != (i%2 == 0) || p.A == p.B || slices.Index(all.Pairs, p) != i {
			t.Errorf("pair %d is %v", i, p)
		}
	}
	if !slices.Equal(Must(data.DrawPairs(5, 3)).Pairs, all.Pairs[:5]) || slices.Max(all.Y) != Unlabeled || all.Fingerprint() == Must(data.DrawPairs(8, 4)).Fingerprint() {
		t.Error("fewer are not the first of more, a label is left, or other pairs have the same fingerprint")
	}
	WantErrors(t, map[string]error{"ask for 1 to 8": ErrorOf(data.DrawPairs(9, 3))})
}

func TestASplitKeepsARowsPairsOnOneSide(t *testing.T) {
	for seed := range Cases(50) {
		random := rand.New(rand.NewPCG(seed, 1))
		d, isSparse := Must(New[string](Gaussian(random, 200, 2), nil)), seed%2 == 0
		for row := 0; row < 200; row += 2 {
			d.Pairs = append(d.Pairs, Pair{row, row + 1, row%4 == 0})
			for i := 0; !isSparse && i < 5; i++ {
				d.Pairs = append(d.Pairs, Pair{row, (row + 1 + random.IntN(199)) % 200, false})
			}
		}
		s, kept, sides := Must(d.Split(Plan{Test: 0.3, Validation: 0.2, Seed: seed})), 0, map[string]int{}
		for side, part := range []*Data{s.Train, s.Validation, s.Test} {
			kept += len(part.Pairs)
			for _, p := range part.Pairs {
				a, b := part.ID(p.A), part.ID(p.B)
				if sides[a]|sides[b]|1<<side != 1<<side || !slices.Contains(d.Pairs, Pair{Must(strconv.Atoi(a)), Must(strconv.Atoi(b)), p.Same}) {
					t.Fatalf("seed %d: %s and %s are no pair, or are on two sides", seed, a, b)
				}
				sides[a], sides[b] = 1<<side, 1<<side
			}
		}
		cut := len(d.Pairs) - kept
		isNoted := slices.ContainsFunc(s.Train.Notes, func(note string) bool { return strings.Contains(note, fmt.Sprint(cut)) })
		if isSparse != (cut == 0) || isSparse == isNoted || len(s.Test.Y) < 45 || len(s.Test.Y) > 75 {
			t.Fatalf("seed %d: %d pairs are cut, and %d rows are for testing; the notes are %q", seed, cut, len(s.Test.Y), s.Train.Notes)
		}
	}
}
