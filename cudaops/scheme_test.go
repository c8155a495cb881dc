//go:build cuda && timings

package cudaops

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/search"
)

// ranker is the paper's scheme: for each row, the device scores all others and sorts them all, and the host
// reads the head of the list. The rows stay on the device, and one small copy sends each query.
type ranker struct {
	*call
	scoring           scoringData
	sums              sumsData
	scoringAt, sumsAt pointer
}

func withRanker(ctx context.Context, rows *mat.Dense, work func(ranker)) {
	count, features := rows.Dims()
	must(0, usual().use(ctx, func(c *call) error {
		s := scoringData{measure: measureCode(simlearn.Cosine), features: features, rows: c.side(upload(c, flat(rows)...), count, features, matrix{})}
		query := reserve[float64](c, features+1)
		s.queries = sideData{count: 1, projected: query, squares: query + pointer(8*features)}
		sums := sumsData{
			rows: 1, columns: count, terms: features,
			x: operandData{query, features, 1}, y: operandData{s.rows.values, features, 1}, entries: reserve[float64](c, count),
		}
		work(ranker{c, s, sums, upload(c, s), upload(c, sums)})
		return nil
	}))
}

// first returns the k best rows for x, whose projection under A is u, among those wanted.
func (r ranker) first(x, u []float64, k int, isWanted func(row int) bool) (best []simlearn.Neighbor) {
	const page = 256
	r.scoped(func() {
		count := r.scoring.rows.count
		write(r.call, r.scoring.queries.projected, append(slices.Clone(u), dot(x, x)))
		r.launchSums("sumProducts", r.sums, r.sumsAt)
		r.launchEach("finishScores", count, r.scoringAt, 0.0, pointer(0), r.sums.entries)
		sorted := r.sortRows(r.sums.entries, 1, count, search.Descending)
		for from := 0; from < count && len(best) < k; from += page {
			for _, n := range read(r.call, make([]simlearn.Neighbor, min(page, count-from)), sorted+pointer(from*neighborBytes)) {
				if len(best) < k && isWanted(n.Row) {
					best = append(best, n)
				}
			}
		}
	})
	return best
}

func dot(x, y []float64) (sum float64) {
	for j := range x {
		sum += float64(x[j] * y[j])
	}
	return sum
}

// epoch is sila-paper with A on the host, in the backends' order of operations. It returns the number of updates.
func (r ranker) epoch(train *dataset.Data) (updates int) {
	features := r.scoring.features
	a, projected := mat.NewDense(features, features, nil), make([]float64, features)
	for i, class := range train.Y {
		x := train.X.RawRowView(i)
		targets := r.first(x, x, 1, func(row int) bool { return row != i && train.Y[row] == class })
		if len(targets) == 0 {
			continue
		}
		for l := range projected {
			projected[l] = dot(x, mat.Col(nil, l, a))
		}
		impostor := r.first(x, projected, 1, func(row int) bool { return train.Y[row] != class })[0]
		y, z := train.X.RawRowView(targets[0].Row), train.X.RawRowView(impostor.Row)
		norms := func(other []float64) float64 { return math.Sqrt(dot(x, x)) * math.Sqrt(dot(other, other)) }
		if dot(projected, y)/norms(y) > impostor.Score {
			continue
		}
		toward, away := 1/norms(y), -1/norms(z)
		v := func(j int) float64 { return float64(toward*y[j]) + float64(away*z[j]) }
		a.Apply(func(m, l int, value float64) float64 { return value + (float64(x[m]*v(l)) + float64(x[l]*v(m))) }, a)
		updates++
	}
	return updates
}
