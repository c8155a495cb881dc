package jsl

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"unicode"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/frame"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// The defaults on objects, chosen on generated series and on words of other languages than any that is reported.
const (
	objectGamma     = 0.003
	objectLandmarks = 300
	widthShare      = 0.5 // of the mean distance
)

// For makes the settings a [simlearn.Adaptable]. On objects, BBS takes the similarity of their kind, γ = 0.003
// and 300 landmarks, each unless that setting differs from the preset's. On wide sparse rows, the grid has no shapes.
func (s Settings) For(kind dataset.Kind, features int) simlearn.Learner {
	return s.adapted(kind, features)
}

func (s Settings) adapted(kind dataset.Kind, features int) Settings {
	if named := compare.KindOf(simlearn.Measure(s.Similarity)); kind == dataset.KindDense {
		kind = named
	}
	if s.Adapted == kind || !objects.Are(kind) && (kind == dataset.KindDense || features <= mostNarrow) {
		return s
	}
	s.Adapted = kind
	if preset := BBS(); objects.Are(kind) && s.FixedA {
		replace(&s.Similarity, preset.Similarity, Similarity(compare.MeasureOf(kind)))
		replace(&s.Gamma, preset.Gamma, objectGamma)
		replace(&s.Landmarks, preset.Landmarks, KMeans(objectLandmarks))
	}
	return s
}

func (s Settings) adaptedTo(train *dataset.Data) Settings {
	_, features := train.Dims()
	return s.adapted(train.Kind(), features)
}

func replace[T comparable](setting *T, old, with T) {
	if *setting == old {
		*setting = with
	}
}

func (s Settings) isOnObjects() bool {
	return compare.KindOf(simlearn.Measure(s.Similarity)) != dataset.KindDense
}

// rowsFor returns the training rows as the similarity takes them, or says why it does not.
func (s Settings) rowsFor(train *dataset.Data) (*dataset.Data, error) {
	switch {
	case !s.FixedA && objects.Are(train.Kind()):
		return nil, frame.ErrorOfObjects(train)
	case !s.FixedA && s.isOnObjects():
		return nil, fmt.Errorf("the similarity %s has no A to learn; use bbs", s.Similarity)
	}
	return compare.RowsFor(simlearn.Measure(s.Similarity), train)
}

// checkOn refuses what only dense rows allow.
func (s Settings) checkOn(t *frame.Training) error {
	var setting string
	switch stages, _ := s.Shape.parse(); {
	case t.All != nil:
		return nil
	case stages != nil:
		setting = "shape=none"
	case s.Form == simlearn.Full:
		setting = "form=diagonal"
	case s.Solver == Subgradient && !s.FixedA:
		setting = "solver=exact"
	default:
		return nil
	}
	return fmt.Errorf("on %s, set %s", objects.Describe(t.Kind), setting)
}

// objectKernel returns the similarity of a kernel on objects, and false for any other.
func (k kernel) objectKernel() (compare.Kernel, bool) {
	own, isOfObjects := k.own.(compare.Kernel)
	return own, isOfObjects
}

// fitWidth bounds the similarity, unless the caller has given it whole.
func (r *Run) fitWidth(ctx context.Context) error {
	if !r.settings.isOnObjects() || r.isOwn {
		return nil
	}
	unbounded := compare.Kernel{Measure: simlearn.Measure(r.settings.Similarity), Band: r.settings.Band}
	bounded, err := unbounded.Bounded(ctx, r.train.Any.(*dataset.Data), widthShare)
	r.kernel.own = bounded
	return err
}

// medoids is k-means++ by a similarity: each landmark is a row drawn in proportion to the square of how
// much less similar it is to those so far than any row is. It stops early if no distinct row is left.
func (k kernel) medoids(ctx context.Context, all mat.Matrix, count int, random *rand.Rand) (rows []int, err error) {
	const mostCandidates = 4000
	candidates := random.Perm(compare.Count(all))
	candidates = candidates[:min(len(candidates), max(mostCandidates, 2*count))]
	sample, isTaken := compare.Pick(all, candidates), make([]bool, len(candidates))
	best, cumulative := slices.Repeat([]float64{math.Inf(-1)}, len(candidates)), make([]float64, len(candidates))
	for drawn := 0; ; {
		simlearn.Report(ctx, simlearn.Progress{Task: "choosing landmarks", Done: len(rows) + 1, Total: count})
		rows, isTaken[drawn] = append(rows, candidates[drawn]), true
		if len(rows) == count {
			return rows, nil
		}
		similarities, err := k.between(ctx, nil, sample, compare.Pick(sample, []int{drawn}))
		if err != nil {
			return nil, err
		}
		for i := range best {
			best[i] = max(best[i], similarities.At(i, 0))
		}
		top, sum := floats.Max(best), 0.0
		for i := range best {
			if !isTaken[i] {
				sum += float64((top - best[i]) * (top - best[i]))
			}
			cumulative[i] = sum
		}
		if sum == 0 {
			return rows, nil
		}
		drawn, _ = slices.BinarySearch(cumulative, (1-random.Float64())*sum)
	}
}

// costMatrix names the rows by the letter that goes, and the columns by the one that comes.
func costMatrix(costs *objects.Costs) simlearn.NamedMatrix {
	names := []string{"none"}
	for _, letter := range costs.Letters {
		name := string(letter)
		if !unicode.IsGraphic(letter) || unicode.IsSpace(letter) || unicode.IsMark(letter) {
			name = fmt.Sprintf("%U", letter)
		}
		names = append(names, name)
	}
	values := mat.NewDense(len(names), len(names), slices.Clone(costs.Values))
	return simlearn.NamedMatrix{Matrix: values, Title: "edit costs, from the row's letter to the column's", RowNames: names, ColumnNames: slices.Clone(names)}
}
