package viz

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/theory"
	"github.com/goodsim/goodsim/viz/internal/chart"
)

// Vote draws the vote on one of g.Rows: each class's tally and the margin between them. With two
// or more features it also draws a line to each voter, as thick as its vote and dashed if that is negative.
func Vote(ctx context.Context, g *theory.Goodness, row int) *Figure {
	if err := checkGoodness(g); err != nil {
		return &Figure{err: err}
	}
	votes, err := g.Votes(ctx, row)
	if err != nil {
		return &Figure{err: err}
	}
	if g.Rows.Y[row] == dataset.Unlabeled {
		return failed("%s row %d has no label, so it has no margin; choose a labeled row", g.Rows.Name, row)
	}
	class := g.Rows.Classes[g.Rows.Y[row]]
	bars := tallyBars(g, votes, class, g.Margins[row])
	if len(g.Voters.Features) < 2 {
		return bars
	}
	p, err := newPlane(ctx, g.Voters)
	if err != nil {
		return &Figure{err: err}
	}
	aligned, err := p.view(ctx, g.Rows)
	if err != nil {
		return &Figure{err: err}
	}
	center := spot{X: aligned.At(row, 0), Y: aligned.At(row, 1)}
	p.addVotes(center, votes)
	p.addRows()
	p.addFocus(center, row)
	return Row(p.figure(fmt.Sprintf("the votes on row %d, of class %s", row, class)), bars)
}

// addVotes draws the loudest votes, with the faint ones underneath.
func (p plane) addVotes(center spot, votes []float64) {
	const mostLines = 200
	voters := slices.DeleteFunc(labeledRows(p.data), func(voter int) bool { return votes[voter] == 0 })
	slices.SortStableFunc(voters, func(a, b int) int { return cmp.Compare(math.Abs(votes[a]), math.Abs(votes[b])) })
	for _, voter := range voters[max(0, len(voters)-mostLines):] {
		share := math.Abs(votes[voter] / votes[voters[len(voters)-1]])
		style := draw.LineStyle{Color: chart.SeriesColor(p.data.Y[voter]).Paled(0.6), Width: vg.Length(1.8 * share)}
		if votes[voter] < 0 {
			style.Dashes = chart.Dashes
		}
		if share > 0.02 {
			tip := fmt.Sprintf("row %d votes %s", voter, short(votes[voter], 3))
			series := classText(p.data, voter)
			p.Add(chart.Line{Series: series, Style: style, Spots: []spot{center, p.spot(voter)}})
			addPoint(p.Chart, series, draw.GlyphStyle{}, p.spot(voter), tip)
		}
	}
}

// focus is the series of the row that a picture is about.
const focus = "the row"

func (p plane) addFocus(at spot, row int) {
	addPoint(p.Chart, focus, chart.Ring(chart.Paper, 3.6, 5.5), at, "")
	addPoint(p.Chart, focus, chart.Ring(chart.Ink, 1.8, 5.5), at, fmt.Sprint("the picture is about row ", row))
	p.Legend = append(p.Legend, chart.GlyphEntry(focus, chart.Ring(chart.Ink, 1.4, 3)).Saying(fmt.Sprint("row ", row)))
}

// tallyBars sets the tally of the row's class beside those of its strongest rivals.
func tallyBars(g *theory.Goodness, votes []float64, class string, lead float64) *Figure {
	const mostRivals = 3
	tallies := make([]float64, len(g.Voters.Classes)+1) // the last is for a class that no voter has
	for _, voter := range labeledRows(g.Voters) {
		tallies[g.Voters.Y[voter]] += votes[voter]
	}
	own, names := g.Voters.ClassIndex(class), append(slices.Clone(g.Voters.Classes), class)
	if own < 0 {
		own = len(names) - 1
	}
	var rivals []int
	counts, _ := g.Voters.Counts()
	for rival, count := range counts {
		if count > 0 && rival != own {
			rivals = append(rivals, rival)
		}
	}
	slices.SortStableFunc(rivals, func(a, b int) int { return cmp.Compare(tallies[b], tallies[a]) })
	shown := append([]int{own}, rivals[:min(mostRivals, len(rivals))]...)

	ch := chart.New("the row's class, then its rivals", "tally")
	ch.X.Cover(-0.5, float64(len(shown))-0.5)
	for at, c := range shown {
		x := float64(at)
		ch.X.Name(x, names[c], 100/vg.Length(len(shown)))
		tip := fmt.Sprintf("class %s has a tally of %s", names[c], short(tallies[c], 4))
		ch.Add(chart.Bar{Shade: chart.SeriesColor(c), From: spot{X: x - 0.3, Y: 0}, To: spot{X: x + 0.3, Y: tallies[c]}, Tip: tip})
	}
	mine, theirs := tallies[own], tallies[rivals[0]]
	ch.Add(
		chart.Line{Style: chart.GuideLine, Spots: []spot{{X: 0.3, Y: mine}, {X: 0.7, Y: mine}}},
		chart.Line{Style: chart.GuideLine, Spots: []spot{{X: 0.3, Y: theirs}, {X: 0.7, Y: theirs}}},
		chart.Arrow{Style: draw.LineStyle{Color: chart.Ink, Width: 1.2}, From: spot{X: 0.5, Y: theirs}, To: spot{X: 0.5, Y: mine}},
	)
	return panelFigure("margin = "+short(lead, 2), ch).Sized(2.6, 3.4)
}
