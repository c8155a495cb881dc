package eval

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/check"
)

// Explanation is why a model gave one row its label, and not the runner-up.
type Explanation struct {
	Method       string
	Row          *dataset.Data // the one row, with the training data's features
	Label, Rival string
	// The probabilities of those two.
	Confidence, RivalConfidence float64

	// Witnesses are the training rows that had a say, the strongest first, or nil for a model such as a linear one.
	// Pulls is what each adds to the label's lead; a negative one speaks for the rival.
	Witnesses    *dataset.Data
	Pulls        []float64
	AreNeighbors bool // else they are landmarks

	// Features is how much lead the label loses when each feature is put at its training mean. A vote of neighbours
	// moves only in jumps, so there the lead is in similarity: to the label's three nearest, less to the rival's.
	// Of a sparse row, each entry is put at 0, and the other features get 0. Objects have none.
	Features []float64
}

// Explain says what carried the prediction for one of the rows. Train is the data that the model was fitted on.
func Explain(ctx context.Context, model simlearn.Model, train, rows *dataset.Data, row int) (*Explanation, error) {
	if err := cmp.Or(train.Check(), rows.Check()); err != nil {
		return nil, err
	}
	scoring, gives := model.(simlearn.ScoringModel)
	if !gives || check.IsNil(model) {
		return nil, errors.New("only a model that gives scores, a simlearn.ScoringModel, can be explained")
	}
	one, err := rows.Rows([]int{row})
	if err != nil {
		return nil, err
	}
	one, err = dataset.AlignAs(one, train.Kind(), train.Features)
	if err != nil {
		return nil, err
	}
	x := explainer{model: scoring, info: scoring.Info(), train: train, Explanation: Explanation{Row: one}}
	quiet := simlearn.WithProgress(ctx, nil)
	if err := x.findSides(quiet); err != nil {
		return nil, err
	}
	x.listWitnesses()
	if err := x.weighFeatures(ctx); err != nil {
		return nil, err
	}
	return &x.Explanation, nil
}

type explainer struct {
	Explanation
	model simlearn.ScoringModel
	info  simlearn.Info
	train *dataset.Data

	winner, rival int
	support       simlearn.Support
	leads         func(context.Context, *dataset.Data) ([]float64, error)
}

func (x *explainer) findSides(ctx context.Context) error {
	_, scores, err := classScores(ctx, x.model, x.Row, x.info.Classes)
	if err != nil {
		return err
	}
	if supported, has := x.model.(simlearn.SupportedModel); has {
		x.support, err = supported.Support(ctx, x.Row, x.train)
	}
	own, probabilities := scores.RawRowView(0), make([]float64, len(x.info.Classes))
	softmax(probabilities, own, x.info.Calibration.Sharpness)
	x.winner = floats.MaxIdx(own)
	own[x.winner] = math.Inf(-1)
	x.rival, x.leads = floats.MaxIdx(own), x.leadsInScore
	if similarity, has := x.model.(simlearn.Similarity); has && x.support.AreNeighbors && err == nil {
		err = x.goBySimilarity(ctx, similarity, own)
	}
	x.Method, x.Label, x.Rival = x.info.Method, x.info.Classes[x.winner], x.info.Classes[x.rival]
	x.Confidence, x.RivalConfidence = probabilities[x.winner], probabilities[x.rival]
	return err
}

func (x *explainer) leadsInScore(ctx context.Context, rows *dataset.Data) ([]float64, error) {
	_, scores, err := classScores(ctx, x.model, rows, x.info.Classes)
	if err != nil {
		return nil, err
	}
	leads := mat.Col(nil, x.winner, scores)
	floats.Sub(leads, mat.Col(nil, x.rival, scores))
	return leads, nil
}

// goBySimilarity also settles a tie for the runner-up, as after a unanimous vote, by the nearest row.
func (x *explainer) goBySimilarity(ctx context.Context, similarity simlearn.Similarity, scores []float64) error {
	all, err := similarity.Similarities(ctx, x.Row, x.train)
	if err != nil {
		return err
	}
	ranked := make([]int, len(x.train.Y))
	for row := range ranked {
		ranked[row] = row
	}
	slices.SortStableFunc(ranked, func(a, b int) int { return cmp.Compare(all.At(0, b), all.At(0, a)) })
	nearest, settled := make([][]int, len(scores)), false
	for _, row := range ranked {
		if x.train.Y[row] == dataset.Unlabeled {
			continue
		}
		class := slices.Index(x.info.Classes, x.train.Classes[x.train.Y[row]])
		if class < 0 || len(nearest[class]) == 3 {
			continue
		}
		nearest[class] = append(nearest[class], row)
		if !settled && scores[class] == scores[x.rival] {
			x.rival, settled = class, true
		}
	}
	sides, err := x.train.Rows(slices.Concat(nearest[x.winner], nearest[x.rival]))
	x.leads = func(ctx context.Context, rows *dataset.Data) (leads []float64, err error) {
		k, err := similarity.Similarities(ctx, rows, sides)
		for i := 0; err == nil && i < len(rows.Y); i++ {
			split := len(nearest[x.winner])
			leads = append(leads, mean(k.RawRowView(i)[:split])-mean(k.RawRowView(i)[split:]))
		}
		return leads, err
	}
	return err
}

func (x *explainer) listWitnesses() {
	pulls := map[int]float64{}
	var rows []int
	for at, row := range x.support.Rows {
		if _, isListed := pulls[row]; !isListed {
			rows = append(rows, row)
		}
		pulls[row] += x.support.Votes.At(at, x.winner) - x.support.Votes.At(at, x.rival)
	}
	rows = slices.DeleteFunc(rows, func(row int) bool { return pulls[row] == 0 })
	slices.SortStableFunc(rows, func(a, b int) int { return cmp.Compare(math.Abs(pulls[b]), math.Abs(pulls[a])) })
	for _, row := range rows {
		x.Pulls = append(x.Pulls, pulls[row])
	}
	x.Witnesses, _ = x.train.Rows(rows) // nil if there are none
	x.AreNeighbors = x.support.AreNeighbors
}

// atOnce is how many changed copies of the row are scored together.
const atOnce = 256

func (x *explainer) weighEntries(ctx context.Context) error {
	if x.Row.Sparse == nil {
		return nil
	}
	entries := x.Row.Sparse.Indices
	x.Features = make([]float64, len(x.Row.Features))
	for from := 0; from < len(entries); from += atOnce {
		count := min(atOnce, len(entries)-from)
		copies, err := x.Row.Rows(make([]int, count+1)) // the last stays as it is
		if err != nil {
			return err
		}
		for at := range count {
			copies.Sparse.Values[copies.Sparse.Starts[at]+from+at] = 0
		}
		leads, err := x.leads(simlearn.WithProgress(ctx, nil), copies)
		if err != nil {
			return err
		}
		for at, lead := range leads[:count] {
			x.Features[entries[from+at]] = leads[count] - lead
		}
	}
	return nil
}

func (x *explainer) weighFeatures(ctx context.Context) error {
	if x.Row.X == nil {
		return x.weighEntries(ctx)
	}
	means := x.train.Means()
	for from := 0; from < len(means); from += atOnce {
		simlearn.Report(ctx, simlearn.Progress{Task: "weighing features", Done: from, Total: len(means)})
		count := min(atOnce, len(means)-from)
		copies, err := x.Row.Rows(make([]int, count+1)) // the last stays as it is
		if err != nil {
			return err
		}
		for at := range count {
			copies.X.Set(at, from+at, means[from+at])
		}
		leads, err := x.leads(simlearn.WithProgress(ctx, nil), copies)
		if err != nil {
			return err
		}
		for _, lead := range leads[:count] {
			x.Features = append(x.Features, leads[count]-lead)
		}
	}
	simlearn.Report(ctx, simlearn.Progress{Task: "weighing features", Done: len(means), Total: len(means)})
	return nil
}
