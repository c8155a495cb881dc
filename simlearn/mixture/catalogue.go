package mixture

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

const (
	mostNarrow     = 200 // features that are still taken one by one
	mostInGraph    = 64  // columns of a view that gets a graph
	mostComponents = 100
	fewComponents  = 40
)

// catalogue is the fixed views of some data, and the candidates on them.
type catalogue struct {
	sight      // of the panel
	plan       []slot
	base       int // the view that A is learned on
	components int // the view of the first one's principal components, if there is one
}

// slot is a candidate that has yet to be fitted.
type slot struct {
	view       int
	similarity string
}

// areCounts knows word counts and their like: many features, none negative, and over nine tenths zeros.
func areCounts(data *dataset.Data) bool {
	x := data.X
	rows, features := data.Dims()
	if x == nil {
		return data.Sparse != nil && features > 100 && areSparseCounts(data.Sparse.Values, rows*features)
	}
	filled := 0
	for i := 0; i < rows && features > 100; i++ {
		for _, value := range x.RawRowView(i) {
			if value != 0 {
				filled++
			}
			if value < 0 || 10*filled >= rows*features {
				return false
			}
		}
	}
	return features > 100
}

func areSparseCounts(values []float64, cells int) bool {
	filled := floats.Count(func(value float64) bool { return value != 0 }, values)
	return 10*filled < cells && !slices.ContainsFunc(values, func(value float64) bool { return value < 0 })
}

// newCatalogue takes the panel's z-scores, its raw counts, or its similarities to the references.
func (t *training) newCatalogue(ctx context.Context) (_ *catalogue, err error) {
	panel := t.scaled
	c := &catalogue{sight: look(nil, panel)}
	_, features := panel.Dims()
	var first view
	switch {
	case t.intake.kernel != nil:
		first, err = unfolded(ctx, panel.(*mat.Dense))
	case t.isCounts:
		first = rootCountsOf(panel)
	default:
		first = rangesOf(panel)
	}
	if err != nil {
		return nil, err
	}
	isTable := features <= mostNarrow && !t.isCounts && t.intake.kernel == nil
	c.base = c.offer(first, features, isTable)
	if isTable {
		c.offer(quantilesOf(panel.(*mat.Dense)), features, true)
		components, variances, err := principal(ctx, panel, fewComponents)
		if err != nil {
			return nil, err
		}
		components.Name, components.From = "whitened z-scores", input
		components.Map = weighedRows(components.Map, whitening(variances, 0.03))
		c.offer(components, len(variances), true)
	}
	if features > fewComponents {
		err = c.offerComponents(ctx)
	}
	return c, err
}

// offerComponents adds the views on the principal components of the first, whose directions become the base.
func (c *catalogue) offerComponents(ctx context.Context) error {
	x, err := c.rowsIn(ctx, 0)
	if err != nil {
		return err
	}
	components, variances, err := principal(ctx, x, mostComponents)
	if err != nil {
		return err
	}
	all, few := c.add(components), min(fewComponents, len(variances))
	c.components = all
	first := mat.DenseCopyOf(linalg.Identity(len(variances)).Slice(0, few, 0, len(variances)))
	c.offer(view{Name: "components", From: all, Map: first}, few, false)
	c.offer(view{Name: "whitened angles", From: all, Map: weighedRows(first, whitening(variances[:few], 0.3)), Unit: true}, few, false)
	c.base = c.add(view{From: all, Unit: true})
	return nil
}

func (c *catalogue) add(v view) (number int) {
	c.views = append(c.views, v)
	return len(c.views) - 1
}

// offer adds a view with its candidates.
func (c *catalogue) offer(v view, columns int, withManhattan bool) (number int) {
	number = c.add(v)
	c.plan = append(c.plan, slot{number, linear}, slot{number, gaussian})
	if withManhattan {
		c.plan = append(c.plan, slot{number, manhattan})
	}
	if columns <= mostInGraph {
		c.plan = append(c.plan, slot{number, diffusion})
	}
	return number
}

func rangesOf(z mat.Matrix) view {
	low, high := mat.Row(nil, 0, z), mat.Row(nil, 0, z)
	eachValue(z, func(j int, value float64) {
		if value < low[j] {
			low[j] = value
		} else if value > high[j] {
			high[j] = value
		}
	})
	v := view{Name: "ranges", From: input, Factors: make([]float64, len(low))}
	for j := range low {
		if high[j] > low[j] {
			v.Factors[j] = 1 / max(1, high[j]-low[j]) // z-scores span at least 2, unless the panel misses their extremes
		}
	}
	return v
}

// rootCountsOf weighs each count's root by its inverse document frequency.
func rootCountsOf(counts mat.Matrix) view {
	rows, features := counts.Dims()
	v := view{Name: "tf-idf", From: input, Root: true, Factors: make([]float64, features), Unit: true}
	eachValue(counts, func(j int, count float64) {
		if count > 0 {
			v.Factors[j]++
		}
	})
	for j, documents := range v.Factors {
		v.Factors[j] = 1 + math.Log(float64(1+rows)/(1+documents))
	}
	return v
}

func quantilesOf(z *mat.Dense) view {
	rows, features := z.Dims()
	kept := min(rows, 256)
	v := view{Name: "quantiles", From: input, Quantiles: mat.NewDense(features, kept, nil)}
	for j := range features {
		column := mat.Col(nil, j, z)
		slices.Sort(column)
		for k := range kept {
			v.Quantiles.Set(j, k, column[(2*k+1)*rows/(2*kept)])
		}
	}
	return v
}

// whitening returns a factor for each component. The ridge is a share of the mean variance.
func whitening(variances []float64, ridge float64) (factors []float64) {
	floor := ridge*solving.Sum(variances)/float64(len(variances)) + 1e-100
	for _, variance := range variances {
		factors = append(factors, 1/math.Sqrt(variance+floor))
	}
	return factors
}

func weighedRows(m *mat.Dense, factors []float64) *mat.Dense {
	weighed := mat.DenseCopyOf(m)
	for i, factor := range factors {
		floats.Scale(factor, weighed.RawRowView(i))
	}
	return weighed
}
