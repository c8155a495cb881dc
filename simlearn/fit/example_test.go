package fit_test

import (
	"context"
	"fmt"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
)

// Margin is SiLA with a margin: a row updates A unless its target is ahead by Gamma.
type Margin struct {
	Gamma, Rate float64
	Epochs      int `limit:"epoch"`
}

func init() { fit.Register(Margin{}) }

func (Margin) Name() string { return "margin" }

func (m Margin) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, m, train)
}

func (m Margin) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(m, split) }

func (m Margin) Begin(_ context.Context, train *dataset.Data) (fit.Algorithm, error) {
	rows, err := fit.Prepare(m.Name(), train, dataset.ScaleStandard)
	if err != nil {
		return nil, err
	}
	a, err := rows.Identity()
	return &marginState{A: a, settings: m, rows: rows}, err
}

type marginState struct {
	A       *mat.Dense
	Updates int

	settings Margin
	rows     *fit.Training
}

func (s *marginState) Step(ctx context.Context, _ int) (simlearn.Stop, error) {
	nearest := fit.Neighbors{K: 1, A: s.A}
	targets, err := s.rows.Nearest(ctx, nearest, simlearn.SameClass)
	if err != nil {
		return "", err
	}
	impostors, err := s.rows.Nearest(ctx, nearest, simlearn.OtherClasses)
	if err != nil {
		return "", err
	}
	x := s.rows.X
	for i, target := range targets {
		if len(target) == 0 || target[0].Score-impostors[i][0].Score > s.settings.Gamma {
			continue
		}
		var gap mat.VecDense
		gap.SubVec(x.RowView(target[0].Row), x.RowView(impostors[i][0].Row))
		s.A.RankOne(s.A, s.settings.Rate, x.RowView(i), &gap)
		s.Updates++
	}
	return "", nil
}

func (s *marginState) Model(ctx context.Context, _ simlearn.Stop) (simlearn.Model, error) {
	return s.rows.KNN(ctx, fit.Neighbors{K: 3, A: s.A})
}

func Example() {
	data, _ := dataset.NoisyFeatures(400, 8, 0.4, 1)
	split, _ := data.Split(dataset.Holdout(0.5))
	run, _ := Margin{Gamma: 0.05, Rate: 0.02, Epochs: 20}.Start(split)
	for _, step := range []int{0, simlearn.End} {
		snapshot, _ := run.At(context.Background(), step)
		_, accuracy, _ := snapshot.Accuracy(context.Background())
		fmt.Printf("epoch %d: %.2f\n", snapshot.Step, accuracy)
	}
	// Output:
	// epoch 0: 0.93
	// epoch 20: 0.97
}
