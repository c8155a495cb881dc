package cudaops

import (
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
)

// unit is something that work takes time for.
type unit string

const (
	indexCall     unit = "index"
	indexNumber   unit = "indexed number"
	searchCall    unit = "search"
	searchList    unit = "list of neighbours"
	searchNumber  unit = "number passed over"
	searchTerm    unit = "term of a search"
	trainingCall  unit = "stretch"
	trainingRow   unit = "trained row"
	trainingTerm  unit = "term of an impostor"
	trainingEntry unit = "entry of A for a row"
	matrixCall    unit = "similarity matrix"
	matrixNumber  unit = "number of a matrix"
	matrixTerm    unit = "term of a matrix"
	productCall   unit = "product"
	productNumber unit = "number of a product"
	productTerm   unit = "term of a product"
)

// load is how much of each unit some work has.
type load map[unit]float64

// rates is the seconds that each unit takes. They never change a result.
type rates map[unit]float64

func (r rates) seconds(work load) (seconds float64) {
	for u, count := range work {
		seconds += count * r[u]
	}
	return seconds
}

// record is what the first use of a card found.
type record struct {
	Card, Driver string
	Mismatch     string  // the work whose result was not the CPU's, if any
	Start        float64 // the seconds that the driver takes to start
	CPU, GPU     rates
	File         string `json:"-"`
}

// saving is how many seconds sooner the GPU would finish.
func (r *record) saving(work load) float64 { return r.CPU.seconds(work) - r.GPU.seconds(work) }

// unmeasured stands in until a card has a record. It only says when the
// CPU has worked for about as long as making one takes.
func unmeasured() *record {
	return &record{Start: 3, CPU: rates{searchTerm: 1e-11, trainingTerm: 2e-11, trainingEntry: 1e-10, matrixTerm: 1e-10, productTerm: 2e-11}}
}

func sizeOf(m mat.Matrix) (rows, columns float64) {
	r, c := dims(m)
	return float64(r), float64(c)
}

func indexLoad(corpus simlearn.Corpus) load {
	rows, features := sizeOf(corpus.Rows)
	return load{indexCall: 1, indexNumber: rows * features}
}

func searchLoad(corpus simlearn.Corpus, classes int, query simlearn.Query) load {
	rows, features := sizeOf(corpus.Rows)
	queries := rows
	if query.Rows != nil {
		queries, _ = sizeOf(query.Rows)
	}
	work := load{searchCall: 1, searchList: queries, searchNumber: rows * features, searchTerm: queries * rows * features}
	switch query.Scope {
	case simlearn.SameClass:
		work[searchTerm] /= float64(classes)
	case simlearn.EachClass:
		work[searchList] *= float64(classes)
	}
	return work
}

func trainingLoad(corpus simlearn.Corpus, s simlearn.Stretch) load {
	rows, features := sizeOf(corpus.Rows)
	visits, entries := float64(len(s.Rows)), features*features
	if s.Form == simlearn.Diagonal {
		entries = features
	}
	if len(s.Candidates) > 0 {
		rows = float64(len(s.Candidates[0]))
	}
	return load{trainingCall: 1, trainingRow: visits, trainingTerm: visits * rows * features, trainingEntry: visits * entries}
}

func matrixLoad(x, y mat.Matrix) load {
	rows, features := sizeOf(x)
	columns, _ := sizeOf(y)
	return load{matrixCall: 1, matrixNumber: rows*columns + (rows+columns)*features, matrixTerm: rows * columns * features}
}

func productLoad(p offload.Product) load {
	rows, depth := sizeOf(p.A)
	_, columns := sizeOf(p.B)
	results := rows * columns
	if p.Adds {
		results *= 3 // they go to the device, come back, and are copied
	}
	return load{productCall: 1, productNumber: results + (rows+columns)*depth, productTerm: p.Terms()}
}
