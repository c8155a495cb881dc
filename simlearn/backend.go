package simlearn

import (
	"context"

	"gonum.org/v1/gonum/mat"
)

// Backend does all neighbour search. Every backend gives, bit for bit, the
// results of the float64 reference in package search.
type Backend interface {
	Name() string
	// Index makes the rows resident wherever the backend computes. The caller
	// must leave them unchanged until it closes the index.
	Index(ctx context.Context, corpus Corpus) (Index, error)
}

// Index is a resident [Corpus]. Search and Train may be called from several goroutines at once.
type Index interface {
	// Backend names what computes on this index.
	Backend() string
	// Search returns up to K neighbours for each query, best first. Equal scores
	// go to the lower row. Under [EachClass], list i*classes+c is query i's in class c.
	Search(ctx context.Context, query Query) ([][]Neighbor, error)
	// Train takes SiLA through a whole stretch of rows and returns its updates.
	// If ctx is cancelled it returns the part that it finished, and the error.
	Train(ctx context.Context, stretch Stretch) (Log, error)
	Close() error
}

// Measure names a score s(x, y) of a row y for a query x. Larger is nearer.
// Where a denominator is zero, so is the score.
type Measure string

// The measures.
const (
	Cosine    Measure = "cosine"    // xᵀAy / (|x| |y|)
	Dice      Measure = "dice"      // xᵀAy / (|x|² + |y|²)
	Jaccard   Measure = "jaccard"   // xᵀAy / (|x|² + |y|² − x·y)
	Euclidean Measure = "euclidean" // −|x − y|², with no A
)

// The further measures of a similarity matrix, which no [Corpus] is searched by.
const (
	Bilinear    Measure = "bilinear"    // xᵀAy
	Mahalanobis Measure = "mahalanobis" // 1 − (x−y)ᵀA(x−y)
	Gaussian    Measure = "gaussian"    // exp(−(x−y)ᵀA(x−y) / 2σ²)
)

// The measures of objects, each for one [dataset.Kind]. They are computed on the CPU.
const (
	Edit        Measure = "edit"        // minus the Levenshtein distance of two strings
	DTW         Measure = "dtw"         // minus the distance of two series under dynamic time warping
	Precomputed Measure = "precomputed" // an entry of the matrix
	Function    Measure = "function"    // what the function of [dataset.NewValues] gives
)

// Corpus is the rows to search among.
type Corpus struct {
	Rows    *mat.Dense
	Classes []int // of each row, from 0; nil puts all rows in class 0
	Measure Measure
}

// Scope says among which rows a query searches.
type Scope int

// The scopes.
const (
	AllRows      Scope = iota
	SameClass          // the rows of the query's class
	OtherClasses       // the rows of every other class
	EachClass          // every class, separately
)

// Query asks for the neighbours of many rows at once.
type Query struct {
	// Rows are the queries. If nil, they are the indexed rows with their own
	// classes, and no row is its own neighbour.
	Rows    *mat.Dense
	Classes []int      // of each query; needed for SameClass and OtherClasses
	A       mat.Matrix // nil is the identity; a [mat.Diagonal] costs O(features)
	K       int
	Scope   Scope
}

// Neighbor is a row of the corpus and its score.
type Neighbor struct {
	Row   int
	Score float64
}

// Form is the family of matrices that a method learns in. SiLA takes all three; JSL and LMNN take
// [Diagonal] and [Full].
type Form string

// The forms, with the SiLA update's entry (m, l) for a pair x, y before division by the measure's denominator.
const (
	Diagonal  Form = "diagonal"  // x_m y_m where m = l
	Symmetric Form = "symmetric" // x_m y_l + x_l y_m
	Full      Form = "full"      // x_m y_l
)

// Stretch is a run of consecutive SiLA steps over indexed rows.
//
// Each step compares a row's m targets with its m best impostors under the
// current A, where m is as many as there are of both. Unless the targets' scores
// sum to more, A moves by Rate times the targets' terms less the impostors'.
type Stretch struct {
	A       mat.Matrix // at the start; left unchanged
	Form    Form
	Rate    float64
	Rows    []int   // the rows to visit, in order
	Targets [][]int // for every indexed row, best first
	// Candidates, if not nil, lists for every indexed row the only rows that may
	// be its impostors. Otherwise all rows of other classes may.
	Candidates [][]int
}

// Log is what happened in a [Stretch]. It is enough to rebuild every A.
type Log struct {
	Visited int // how many of the rows were done
	Updates []Update
}

// Update is a step at which A changed.
type Update struct {
	Position  int   // in [Stretch.Rows]
	Impostors []int // best first
}
