package viz

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/theory"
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
	center := spot{aligned.At(row, 0), aligned.At(row, 1)}
	p.addVotes(center, votes)
	p.addRows()
	p.addFocus(center, fmt.Sprint("row ", row))
	return Row(p.figure(fmt.Sprintf("the votes on row %d, of class %s", row, class)), bars)
}

// addVotes draws the loudest votes, with the faint ones underneath.
func (p plane) addVotes(center spot, votes []float64) {
	const mostLines = 200
	voters := slices.DeleteFunc(labeledRows(p.data), func(voter int) bool { return votes[voter] == 0 })
	slices.SortStableFunc(voters, func(a, b int) int { return cmp.Compare(math.Abs(votes[a]), math.Abs(votes[b])) })
	for _, voter := range voters[max(0, len(voters)-mostLines):] {
		share := math.Abs(votes[voter] / votes[voters[len(voters)-1]])
		style := draw.LineStyle{Color: paled(seriesColors[p.data.Y[voter]%len(seriesColors)], 0.6), Width: vg.Length(1.8 * share)}
		if votes[voter] < 0 {
			style.Dashes = guideLine.Dashes
		}
		if share > 0.02 {
			p.addLine(style, center, p.spot(voter))
		}
	}
}

// addFocus rings the row that a picture is about.
func (p plane) addFocus(s spot, name string) {
	for _, ring := range []draw.GlyphStyle{{Color: paper, Shape: halo{3.6}, Radius: 5.5}, {Color: ink, Shape: halo{1.8}, Radius: 5.5}} {
		p.addSpots([]spot{s}, func(int) draw.GlyphStyle { return ring })
	}
	p.legend = append(p.legend, legendEntry{name: name, glyph: draw.GlyphStyle{Color: ink, Shape: halo{1.4}, Radius: 3}})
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

	ch := newChart("the row's class, then its rivals", "tally")
	ch.x.cover(-0.5, float64(len(shown))-0.5)
	ch.y.cover(0)
	for at, c := range shown {
		x := float64(at)
		ch.x.ticks = append(ch.x.ticks, plot.Tick{Value: x, Label: fitted(textStyle(tickSize, regular), names[c], 100/vg.Length(len(shown)))})
		ch.y.cover(tallies[c])
		ch.addArea(seriesColors[c%len(seriesColors)], 0, []spot{{x - 0.3, tallies[c]}, {x + 0.3, tallies[c]}})
	}
	mine, theirs := tallies[own], tallies[rivals[0]]
	ch.addLine(guideLine, spot{0.3, mine}, spot{0.7, mine})
	ch.addLine(guideLine, spot{0.3, theirs}, spot{0.7, theirs})
	ch.layers = append(ch.layers, func(c draw.Canvas, at func(x, y float64) vg.Point) {
		strokeArrow(c, draw.LineStyle{Color: ink, Width: 1.2}, at(0.5, theirs), at(0.5, mine))
	})
	return ch.figure("margin = "+short(lead, 2)).Sized(2.6, 3.4)
}
