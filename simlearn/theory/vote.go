package theory

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
	"github.com/goodsim/goodsim/simlearn/search"
)

// vote is a similarity and a reasonable set.
type vote struct {
	similarity simlearn.Similarity
	voters     *dataset.Data
	// The classes that have a labeled voter are numbered in the order of their first, so that renaming changes nothing.
	names   []string
	classes []int     // of each voter, or Unlabeled
	pool    []int     // the voters that could have been reasonable
	chances []float64 // that each voter is
	weights []float64 // of each voter's class
	notes   []string
}

// newVote returns a vote in which no row is reasonable yet.
func newVote(similarity simlearn.Similarity, data *dataset.Data) (*vote, error) {
	if check.IsNil(similarity) {
		return nil, errors.New("there is no similarity to measure")
	}
	data, err := copyOf(data)
	if err != nil {
		return nil, err
	}
	v := &vote{similarity: similarity, voters: data, classes: slices.Clone(data.Y), pool: labeledRows(data), chances: make([]float64, len(data.Y))}
	v.weights = rowWeights(data)
	numbers := map[int]int{}
	for _, row := range v.pool {
		if _, known := numbers[data.Y[row]]; !known {
			numbers[data.Y[row]], v.names = len(v.names), append(v.names, data.Classes[data.Y[row]])
		}
		v.classes[row] = numbers[data.Y[row]]
	}
	if len(v.names) < 2 {
		return nil, fmt.Errorf("%s has only one class, %q, among its labeled rows; a margin needs two or more", data.Name, v.names[0])
	}
	return v, nil
}

// rowWeights gives an unlabeled row 1.
func rowWeights(data *dataset.Data) []float64 {
	weights, byClass := slices.Repeat([]float64{1}, len(data.Y)), data.ClassWeights()
	for row, class := range data.Y {
		if byClass != nil && class != dataset.Unlabeled {
			weights[row] = byClass[class]
		}
	}
	return weights
}

// voices returns what each voter counts for.
func (v *vote) voices() []float64 {
	return floats.MulTo(make([]float64, len(v.chances)), v.chances, v.weights)
}

// copyOf checks data and copies it, so that a later change cannot reach a result.
func copyOf(data *dataset.Data) (*dataset.Data, error) {
	if err := data.Check(); err != nil {
		return nil, err
	}
	if len(labeledRows(data)) == 0 {
		return nil, fmt.Errorf("%s has no labeled row, and a margin needs a label", data.Name)
	}
	return data.Rows(span(0, len(data.Y)))
}

func span(from, to int) []int {
	rows := make([]int, to-from)
	for i := range rows {
		rows[i] = from + i
	}
	return rows
}

func labeledRows(data *dataset.Data) []int {
	return slices.DeleteFunc(span(0, len(data.Y)), func(row int) bool { return data.Y[row] == dataset.Unlabeled })
}

// numbersOf returns the place of each labeled row's class among the names, or one past the last if it is not there.
func numbersOf(names []string, rows *dataset.Data) []int {
	byClass := slices.Repeat([]int{len(names)}, len(rows.Classes))
	for number, name := range names {
		if class := rows.ClassIndex(name); class >= 0 {
			byClass[class] = number
		}
	}
	numbers := slices.Clone(rows.Y)
	for _, row := range labeledRows(rows) {
		numbers[row] = byClass[rows.Y[row]]
	}
	return numbers
}

// judge measures the vote on rows, which are held out unless they are v.voters itself.
func (v *vote) judge(ctx context.Context, rows *dataset.Data, gamma float64) (*Goodness, error) {
	mass, voices := floats.Sum(v.chances), v.voices()
	g := &Goodness{
		Label: nameOf(v.similarity), Tau: mass / floats.Max(v.chances) / float64(len(v.pool)), HeldOut: rows != v.voters,
		Rows: rows, Margins: slices.Repeat([]float64{math.NaN()}, len(rows.Y)),
		Voters: v.voters, Weights: floats.ScaleTo(voices, 1/floats.Sum(voices), voices), vote: v,
	}
	labeled, numbers := labeledRows(rows), numbersOf(v.names, rows)
	judged, err := rows.Rows(labeled)
	if err != nil {
		return nil, err
	}
	ctx, used := usage.Track(ctx, search.BackendOf(ctx))
	g.even.margins = slices.Clone(g.Margins)
	g.size, err = v.tally(ctx, judged, !g.HeldOut, func(i int, tallies, shares []float64) {
		row := labeled[i]
		g.Margins[row], g.even.margins[row] = lead(tallies, numbers[row]), lead(evened(tallies, shares), numbers[row])
		g.even.meanSimilarity += floats.Sum(tallies) / float64(len(labeled))
	})
	if err != nil {
		return nil, err
	}
	g.Backend = used()
	return g.at(gamma), nil
}

// lead is how far a class's tally is above the highest of the others. A class past the last has no votes.
func lead(tallies []float64, class int) float64 {
	own, rival := 0.0, math.Inf(-1)
	for c, tally := range tallies {
		if c == class {
			own = tally
		} else {
			rival = max(rival, tally)
		}
	}
	return own - rival
}

// evened returns the tallies that the classes would have with equal shares of the vote. An offset in K changes none of their leads.
func evened(tallies, shares []float64) []float64 {
	even := slices.Repeat([]float64{math.Inf(-1)}, len(tallies))
	for class, share := range shares {
		if share > 0 {
			even[class] = tallies[class] / share / float64(len(tallies))
		}
	}
	return even
}

// blockSide bounds the rows and columns of the similarities that are held at once.
const blockSide = 1024

// tally hands each row's tallies to take, in order, with each class's share of the vote, and returns the largest |K| that it met. A class's tally is its
// part of the mean of K over the reasonable rows. With abstain, the rows are the labeled voters, and each is left out of its own mean.
func (v *vote) tally(ctx context.Context, rows mat.Matrix, abstain bool, take func(row int, tallies, shares []float64)) (size float64, err error) {
	x, err := dataset.AlignAs(rows, v.voters.Kind(), v.voters.Features)
	if err != nil {
		return 0, err
	}
	count, _ := x.Dims()
	x.Name, x.Y, x.Classes = v.voters.Name, slices.Repeat([]int{dataset.Unlabeled}, count), nil
	x.Pairs, x.Triplets = nil, nil
	labeled, voices := labeledRows(v.voters), v.voices()
	reasonable := slices.DeleteFunc(slices.Clone(labeled), func(row int) bool { return v.chances[row] == 0 })
	for from := 0; from < count; from += blockSide {
		simlearn.Report(ctx, simlearn.Progress{Task: "counting votes", Done: from, Total: count})
		to := min(count, from+blockSide)
		block := compare.Span(x, from, to).(*dataset.Data)
		tallies, shares, masses := mat.NewDense(to-from, len(v.names), nil), mat.NewDense(to-from, len(v.names), nil), make([]float64, to-from)
		for voters := range slices.Chunk(reasonable, blockSide) {
			k, itsSize, err := similarities(ctx, v.similarity, block, v.voters, voters)
			if err != nil {
				return 0, err
			}
			size = max(size, itsSize)
			for i := range masses {
				byClass, itsShares := tallies.RawRowView(i), shares.RawRowView(i)
				for at, score := range k.RawRowView(i) {
					if voter := voters[at]; !abstain || voter != labeled[from+i] {
						byClass[v.classes[voter]] += float64(voices[voter] * score)
						itsShares[v.classes[voter]] += voices[voter]
						masses[i] += voices[voter]
					}
				}
			}
		}
		for i, mass := range masses {
			if mass > 0 {
				floats.Scale(1/mass, tallies.RawRowView(i))
				floats.Scale(1/mass, shares.RawRowView(i))
			}
			take(from+i, tallies.RawRowView(i), shares.RawRowView(i))
		}
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "counting votes", Done: count, Total: count})
	return size, nil
}

// similarities returns K between all of x and some rows of y, and its largest size. It trusts no similarity to be sound.
func similarities(ctx context.Context, similarity simlearn.Similarity, x, y *dataset.Data, rows []int) (k *mat.Dense, size float64, err error) {
	if err := ctx.Err(); err != nil {
		return nil, 0, err
	}
	if y, err = y.Rows(rows); err != nil {
		return nil, 0, err
	}
	if k, err = similarity.Similarities(simlearn.WithProgress(ctx, nil), x, y); err != nil {
		return nil, 0, err
	}
	if k == nil || k.RawMatrix().Rows != len(x.Y) || k.RawMatrix().Cols != len(rows) {
		return nil, 0, fmt.Errorf("the similarity was given %d and %d rows, and must return a matrix of that shape", len(x.Y), len(rows))
	}
	const largest = 1e250 // sums of these stay finite
	for i := range x.Y {
		for at, score := range k.RawRowView(i) {
			if magnitude := math.Abs(score); !(magnitude <= largest) {
				return nil, 0, fmt.Errorf("a similarity to %s row %d is %v; bring it into [−1, 1], for example by scaling the features", y.Name, rows[at], score)
			} else if magnitude > size {
				size = magnitude
			}
		}
	}
	return k, size, nil
}

// silentClasses warns of a class that has no reasonable row to speak for it.
func (v *vote) silentClasses() []string {
	masses := make([]float64, len(v.names))
	for _, row := range v.pool {
		masses[v.classes[row]] += v.chances[row]
	}
	if class := slices.Index(masses, 0); class >= 0 {
		return []string{doubt.SilentClass.Note(v.names[class])}
	}
	return nil
}

func nameOf(similarity simlearn.Similarity) string {
	switch k := similarity.(type) {
	case search.Kernel:
		name := string(k.Measure)
		if k.A != nil {
			name += " under A"
		}
		if k.Measure == simlearn.Gaussian {
			name += fmt.Sprintf(", σ² = %.3g", k.Variance)
		}
		if k.Width != 0 {
			name += fmt.Sprintf(", width %.3g", k.Width)
		}
		return name
	case simlearn.DescribedModel:
		return k.Info().Method
	case fmt.Stringer:
		return k.String()
	}
	return "your similarity"
}
