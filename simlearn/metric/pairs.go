package metric

import (
	"context"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/nearest"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/internal/span"
	"github.com/goodsim/goodsim/simlearn/search"
)

// pairSum evaluates an objective of the squared distances |z_i − z_j|², where z = Lx. If w_ij is its slope
// in each, its gradient is 2·L·M, with the scatter M = Σ w_ij (x_i − x_j)(x_i − x_j)ᵀ.
//
// A pair costs O(features), as M = XᵀV + VᵀX for v_i = ½ Σ_j (w_ij + w_ji) x_i − Σ_j w_ij x_j.
// Under a low rank it costs O(rank), as L·M = VᵀX for v_i = Σ_j (w_ij + w_ji)(z_i − z_j).
type pairSum struct {
	shape   linalg.Map // has the kind and the size of L
	lowRank bool
	x, z, v *mat.Dense
	// sums holds Σ_j w_ij + w_ji for each row i, and then under a low rank each row's −Σ_j w_ji z_j.
	sums  []float64
	parts []solving.Part
}

// newPairSum gives each thread at least leastRows rows at a time. For the scatter alone, the shape may be nil.
func newPairSum(x *mat.Dense, shape linalg.Map, leastRows int) *pairSum {
	const mostSums = 1 << 23
	n, d := x.Dims()
	s, outputs := &pairSum{shape: shape, x: x, sums: make([]float64, n)}, d
	if shape != nil {
		outputs, _ = shape.Dims()
		s.lowRank, s.z = outputs < d, mat.NewDense(n, outputs, nil)
	}
	if s.lowRank {
		s.sums = make([]float64, n*(1+outputs))
		leastRows = max(leastRows, n/max(2, mostSums/len(s.sums)))
	}
	s.v, s.parts = mat.NewDense(n, outputs, nil), solving.NewParts(n, leastRows, len(s.sums))
	return s
}

// moveTo maps the rows by the L that has these entries.
func (s *pairSum) moveTo(ctx context.Context, l []float64) error {
	return nearest.MapRows(ctx, s.z, s.x, solving.WithEntries(s.shape, l))
}

// add weighs a pair whose first row is in the part.
func (s *pairSum) add(p *solving.Part, i, j int, weight float64) {
	p.Sums[i] += weight
	p.Sums[j] += weight
	if !s.lowRank {
		floats.AddScaled(s.v.RawRowView(i), -weight, s.x.RawRowView(j))
		return
	}
	floats.AddScaled(s.v.RawRowView(i), -weight, s.z.RawRowView(j))
	floats.AddScaled(s.incoming(p.Sums, j), -weight, s.z.RawRowView(i))
}

// incoming returns row j's −Σ_i w_ij z_i among some sums.
func (s *pairSum) incoming(sums []float64, j int) []float64 {
	n, rank := s.z.Dims()
	return sums[n+j*rank:][:rank]
}

// gather has each part add its pairs and its share of the value.
func (s *pairSum) gather(ctx context.Context, visit func(*solving.Part) error) (value float64, err error) {
	s.v.Zero()
	value, err = solving.AddParts(ctx, s.parts, s.sums, visit)
	for i, degree := range s.sums[:s.x.RawMatrix().Rows] {
		v := s.v.RawRowView(i)
		if s.lowRank {
			floats.Add(v, s.incoming(s.sums, i))
			floats.AddScaled(v, degree, s.z.RawRowView(i))
		} else {
			floats.AddScaled(v, degree/2, s.x.RawRowView(i))
		}
	}
	return value, err
}

// scatter returns M for the pairs last gathered, unless the rank is low.
func (s *pairSum) scatter(ctx context.Context) (*mat.Dense, error) {
	scatter, err := linalg.Product(ctx, s.x.T(), s.v)
	m, d := scatter.RawMatrix().Data, s.x.RawMatrix().Cols
	for j := range d {
		for k := range j + 1 {
			m[j*d+k] += m[k*d+j]
			m[k*d+j] = m[j*d+k]
		}
	}
	return scatter, err
}

// gradient writes 2·L·M, or its diagonal if L is one.
func (s *pairSum) gradient(ctx context.Context, dst, l []float64) error {
	if _, ok := s.shape.(linalg.Diagonal); ok {
		clear(dst)
		for i := range s.x.RawMatrix().Rows {
			v := s.v.RawRowView(i)[:len(dst)]
			for j, x := range s.x.RawRowView(i)[:len(dst)] {
				dst[j] += x * v[j]
			}
		}
		floats.Mul(dst, l)
		floats.Scale(4, dst)
		return nil
	}
	outputs, d := s.shape.Dims()
	left, right := s.v.T(), s.x
	if !s.lowRank {
		m, err := s.scatter(ctx)
		if err != nil {
			return err
		}
		left, right = mat.NewDense(d, d, l), m
	}
	err := linalg.Mul(ctx, mat.NewDense(outputs, d, dst), left, right)
	floats.Scale(2, dst)
	return err
}

// labeledSpan returns the span of the centred labeled rows, beyond which a full L stays the identity.
func labeledSpan(ctx context.Context, t *solving.Training, wayOut string) (span.Span, error) {
	if err := t.CheckSquare(3.5, wayOut); err != nil {
		return span.Span{}, err
	}
	return solving.Shared(t, "span", func() (span.Span, error) { return span.Of(ctx, t.Centred) })
}

// euclidean returns rows to search among.
func euclidean(rows *mat.Dense, classes []int) *nearest.Resident {
	return &nearest.Resident{Corpus: simlearn.Corpus{Rows: rows, Classes: classes, Measure: simlearn.Euclidean}}
}

// ownNeighbours returns each row's nearest among the others.
func ownNeighbours(ctx context.Context, rows *mat.Dense, classes []int, k int, scope simlearn.Scope) ([][]simlearn.Neighbor, error) {
	return euclidean(rows, classes).Search(ctx, search.BackendOf(ctx), simlearn.Query{K: k, Scope: scope})
}
