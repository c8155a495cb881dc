package simlearn

import (
	"cmp"
	"context"
	"encoding"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Stepper is a learner whose fit can be followed a step at a time.
type Stepper[R any] interface {
	Learner
	// Start checks the settings and data and returns a run at step 0, cheaply.
	// The run learns from split.Train alone, and only reports on the other parts.
	Start(split *dataset.Split) (R, error)
}

// End is a step beyond the last of any run.
const End = math.MaxInt

// Run is a fit that remembers every step, and gives a snapshot S of any of them.
// A run is for one goroutine at a time.
type Run[S any] interface {
	// Advance computes up to the given step, or until the run stops. If ctx is
	// cancelled, the steps finished so far are kept and a later call continues.
	Advance(ctx context.Context, step int) error
	// At returns a copy of the state after the given step, advancing if need be.
	// A step beyond the last one gives the last.
	At(ctx context.Context, step int) (S, error)
	// History traces the run from its start to the given step, advancing if need be.
	History(ctx context.Context, step int) (History, error)
	// Steps is the number of steps computed so far.
	Steps() int
	// StepsPerEpoch is the number of steps in one epoch or round.
	StepsPerEpoch() int
	// Fingerprint differs between runs whose settings or data differ.
	Fingerprint() string

	// The saved form holds the progress but not the data, and loads only into a
	// run with the same fingerprint, or the same lineage if it is [Resumable].
	encoding.BinaryMarshaler
	encoding.BinaryUnmarshaler
}

// Resumable is a [Run] that can be saved in the middle of a long call, and taken beyond the limit that
// it started with. All of goodsim's runs are.
type Resumable interface {
	// OnPause has the run call pause between pieces of new work, where it is whole and may be saved.
	// The call is on the goroutine that advances the run, and an error from it ends that work.
	OnPause(pause func() error)
	// Lineage is the same for runs that differ only in their limit of epochs, batches or rounds.
	// They take the same steps, and load each other's files.
	Lineage() string
}

// Stop is a short code for why a fit ended. It is empty while a run can go on.
type Stop string

// The reasons to stop. [Stop.String] explains each.
const (
	Converged     Stop = "converged"
	ZeroLoss      Stop = "zero-loss"
	Solved        Stop = "solved"
	MaxRounds     Stop = "max-rounds"
	AllEpochs     Stop = "all-epochs"
	AllBatches    Stop = "all-batches"
	AllCandidates Stop = "all-candidates"
	Mixed         Stop = "mixed"
	ClosedForm    Stop = "closed-form"
	Stalled       Stop = "stalled"
)

// String gives the reason in words.
func (s Stop) String() string {
	return cmp.Or(map[Stop]string{
		Converged:     "the objective no longer falls",
		ZeroLoss:      "the loss is zero with A at its prior, so A has no reason to move",
		Solved:        "A is fixed, so one α step is the whole problem",
		MaxRounds:     "it reached max_rounds while the objective was still falling",
		AllEpochs:     "every epoch is done",
		AllBatches:    "every batch is done",
		AllCandidates: "every candidate is weighed",
		Mixed:         "a walk from the labeled rows has spread over the graph",
		ClosedForm:    "a formula gives the optimum",
		Stalled:       "the solver gave up short of the optimum",
	}[s], string(s))
}

// NamedMatrix is a gonum matrix that knows what its rows and columns stand for.
type NamedMatrix struct {
	mat.Matrix
	Title                 string
	RowNames, ColumnNames []string // nil means numbered
}

// Dims is 0 by 0 if there is no matrix.
func (m NamedMatrix) Dims() (rows, columns int) {
	if check.IsNil(m.Matrix) {
		return 0, 0
	}
	return m.Matrix.Dims()
}

// T is the matrix's transpose, with no names.
func (m NamedMatrix) T() mat.Matrix {
	if check.IsNil(m.Matrix) {
		return m
	}
	return m.Matrix.T()
}

// History is what a run measured along the way.
type History struct {
	Method  string
	Backend string
	Unit    string    // of X, such as "half-step"
	X       []float64 // where the measurements were taken
	Series  []Series

	Warnings []string // the doubts about the data and the fit
}

// Series is one measurement at each point of a [History].
type Series struct {
	Quantity string // series of one quantity, such as "accuracy", share an axis
	Name     string
	Values   []float64
}
