package retrieval

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/compare"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
	"github.com/goodsim/goodsim/simlearn/internal/links"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/search"
)

// Matches is some pairs under a model.
type Matches struct {
	Method string
	Data   *dataset.Data
	Pairs  []dataset.Pair // of its rows, each with its own word on whether it is the same
	Scores []float64      // with row A as the query
	// Calibration has the model's threshold, if it has one.
	Calibration simlearn.Calibration
}

// Match scores the data's pairs, and then two for each triplet. If it has neither,
// it draws up to 10,000 of each kind from the labels, always the same ones.
func Match(ctx context.Context, model simlearn.Model, data *dataset.Data) (*Matches, error) {
	s, err := scorerOf(model)
	if err != nil {
		return nil, err
	}
	pairs, err := pairsOf(data)
	if err != nil {
		return nil, err
	}
	placed, err := s.place(ctx, data)
	if err != nil {
		return nil, err
	}
	m := &Matches{Method: s.info.Method, Data: data, Pairs: pairs, Calibration: s.info.Calibration}
	m.Scores, err = s.pairScores(ctx, placed, pairs)
	if err != nil {
		return nil, err
	}
	return m, nil
}

func pairsOf(data *dataset.Data) ([]dataset.Pair, error) {
	const most = 10_000
	if err := data.Check(); err != nil {
		return nil, err
	}
	if links.Count(data) > 0 {
		return links.Pairs(data), nil
	}
	sizes, unlabeled := data.Counts()
	labeled, same := len(data.Y)-unlabeled, 0
	for _, size := range sizes {
		same += size * (size - 1) / 2
	}
	each := min(most, same, labeled*(labeled-1)/2-same)
	if each == 0 {
		return nil, fmt.Errorf("%s has no pairs, and its labels do not give both a same pair and a different one", data.Name)
	}
	drawn, err := data.DrawPairs(2*each, 1)
	if err != nil {
		return nil, err
	}
	return drawn.Pairs, nil
}

// pairScores takes the diagonals of small matrices, so that each score has the bits that a search gives it.
func (s scorer) pairScores(ctx context.Context, placed mat.Matrix, pairs []dataset.Pair) (scores []float64, err error) {
	if s.isIndexed() && s.A == nil {
		return s.plainPairScores(ctx, placed.(*mat.Dense), pairs)
	}
	side := 16
	if objects.Are(s.info.Kind) { // each costs the same alone
		side = 1
	}
	ctx = search.WithBackend(ctx, search.CPU()) // no device repays such small ones
	for from := 0; from < len(pairs); from += side {
		var left, right []int
		for _, p := range pairs[from:min(len(pairs), from+side)] {
			left, right = append(left, p.A), append(right, p.B)
		}
		values, err := s.values(ctx, compare.Pick(placed, left), compare.Pick(placed, right))
		if err != nil {
			return nil, err
		}
		for i := range left {
			scores = append(scores, s.score(values.At(i, i)))
		}
	}
	return scores, nil
}

// plainPairScores needs no matrix, as there is no A to multiply by.
func (s scorer) plainPairScores(ctx context.Context, placed *mat.Dense, pairs []dataset.Pair) ([]float64, error) {
	if err := (search.Kernel{Measure: s.Measure}).Check(someRows(placed, 0, 1), placed); err != nil {
		return nil, err
	}
	rows, scores := exact.NewRows(placed, s.Measure), make([]float64, len(pairs))
	var query exact.Query
	for i, p := range pairs {
		if i%1024 == 0 && ctx.Err() != nil {
			return nil, ctx.Err()
		}
		query.Set(placed.RawRowView(p.A), exact.Matrix{})
		scores[i] = s.score(rows.Score(&query, p.B))
	}
	return scores, nil
}

// Same says of each pair whether its score reaches the model's threshold. It is nil if the model has none.
func (m *Matches) Same() []bool {
	if m == nil || m.Calibration.Pairs == 0 {
		return nil
	}
	same := make([]bool, len(m.Scores))
	for i, score := range m.Scores {
		same[i] = score >= m.Calibration.Threshold
	}
	return same
}

// Calibrate gives a model the threshold that gets most of the data's pairs right. Those are as in [Match], and
// should be of rows that the fit did not see. eval.Calibrate holds such rows out by itself.
func Calibrate(ctx context.Context, model simlearn.Model, data *dataset.Data) error {
	m, err := Match(ctx, model, data)
	if err != nil {
		return err
	}
	scoring, keeps := model.(simlearn.ScoringModel)
	if !keeps {
		return fmt.Errorf("%s cannot keep a threshold, as it is no simlearn.ScoringModel", m.Method)
	}
	if same, different := m.counts(); same == 0 || different == 0 {
		return fmt.Errorf("a threshold needs both same and different pairs, and %s has one kind", data.Name)
	}
	c := m.Calibration
	c.Threshold, c.Pairs, c.PairsAreSeen = m.BestThreshold(), len(m.Pairs), false
	scoring.SetCalibration(c)
	return nil
}
