package viz

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// LandmarkSpace draws the rows that a snapshot was trained on as its linear rule sees them, with
// an axis for each sign of α: the similarities to those landmarks, summed with the weights |α|.
// The score is the difference between the two, so the boundary is a straight line. With two
// landmarks of opposite sign this is the whole space. Of many classes it draws the first three.
func LandmarkSpace(ctx context.Context, s jsl.Snapshot, train *dataset.Data) *Figure {
	if s.Model == nil {
		return failed(emptySnapshot)
	}
	if err := train.Check(); err != nil {
		return &Figure{err: err}
	}
	if err := checkTrainedOn(s, train); err != nil {
		return &Figure{err: err}
	}
	const mostPanels = 3
	problems, _ := s.Alpha.Dims()
	classes := s.Model.Info().Classes
	var panels []*Figure
	for problem := range min(problems, mostPanels) {
		class, rival, title := classes[problem], "the rest", "the landmark space"
		if problems == 1 {
			class, rival = classes[1], classes[0]
		} else {
			title += fmt.Sprintf(", class %d of %d", problem+1, problems)
		}
		sums, counts, err := signedSums(simlearn.WithProgress(ctx, nil), s, problem, class, train)
		if err != nil {
			return &Figure{err: err}
		}
		label := func(side int, name string) string {
			return fmt.Sprintf("Σ |α| K to %s for %s", counted(counts[side], "landmark"), chart.FitLabel(name, 50))
		}
		p := plane{Chart: chart.New(label(0, class), label(1, rival)), data: train}
		sides := chart.Sides{Above: train.ClassIndex(class), Below: -1} // the rest, as a rival, has no colour
		if problems == 1 {
			sides.Below = train.ClassIndex(rival)
		}
		p.Add(sides)
		p.addRowsAt(func(row int) spot { return spot{X: sums.At(row, 0), Y: sums.At(row, 1)} }, false)
		panels = append(panels, p.figure(title))
	}
	return Row(panels...)
}

func counted(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}

// signedSums returns, for each row, Σ |α|·K over the landmarks with α > 0 and over those with α < 0, and how many those are.
func signedSums(ctx context.Context, s jsl.Snapshot, problem int, class string, train *dataset.Data) (sums *mat.Dense, counts [2]int, err error) {
	similarity, err := s.Model.ForClass(class)
	if err != nil {
		return nil, counts, err
	}
	sums = mat.NewDense(len(train.Y), 2, nil)
	if offsets := s.Model.Offsets(); offsets != nil { // a tilt counts for the side that it favours
		for row := range train.Y {
			sums.SetRow(row, []float64{max(0, offsets[problem]), max(0, -offsets[problem])})
		}
	}
	for j, weight := range mat.Row(nil, problem, s.Alpha) {
		if weight == 0 {
			continue
		}
		landmark, err := train.Rows(s.Landmarks[j : j+1])
		if err != nil {
			return nil, counts, err
		}
		k, err := similarity.Similarities(ctx, train, landmark)
		if err != nil {
			return nil, counts, err
		}
		side := map[bool]int{true: 0, false: 1}[weight > 0]
		counts[side]++
		for row := range train.Y {
			sums.RawRowView(row)[side] += math.Abs(weight) * k.At(row, 0)
		}
	}
	return sums, counts, nil
}
