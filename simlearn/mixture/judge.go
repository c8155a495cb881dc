package mixture

import (
	"context"
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/naming"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/theory"
)

// centred returns the top left corner of K with its rows and columns centred, and the mean of its diagonal.
func centred(k *mat.Dense, count int) (c *mat.Dense, diagonal float64) {
	c = mat.DenseCopyOf(k.Slice(0, count, 0, count))
	means := meanOf(c)
	overall := solving.Sum(means) / float64(count)
	for i, mean := range means {
		floats.Sub(c.RawRowView(i), means)
		floats.AddConst(overall-mean, c.RawRowView(i))
		diagonal += c.At(i, i) / float64(count)
	}
	linalg.Mirror(c)
	return c, diagonal
}

// judge sets a candidate's evidence and goodness, from a K whose first rows and columns are the judges'.
// It returns the ridge that the labels support, in K's units, or +Inf if K tells no judges apart.
//
// The evidence is the log of the marginal likelihood of one output, were the centred labels a Gaussian process with covariance K plus the ridge.
func (m *mixture) judge(ctx context.Context, f *fitted, k *mat.Dense) (ridge float64, err error) {
	c, unit := centred(k, m.judges)
	f.Evidence, f.Part.Epsilon, f.Part.Gamma, f.Part.Tau, f.Part.Wrong = math.Inf(-1), 1, 1, 1, 1
	if !(unit > 1e-12*max(1, mat.Max(k.Slice(0, m.judges, 0, m.judges)))) {
		return math.Inf(1), nil
	}
	values, vectors, err := linalg.Eigen(ctx, c)
	if err != nil {
		return 0, err
	}
	y, _ := m.targets(m.labeled[:m.judges])
	along, err := linalg.Product(ctx, vectors, solving.Subtract(y, meanOf(y)))
	if err != nil {
		return 0, err
	}
	for _, share := range []float64{0.003, 0.01, 0.03, 0.1, 0.3, 1, 3} {
		misfit, logVolume := 1e-100, -math.Log(share) // the constant direction is no part of it
		for i, value := range values {
			variance := max(0, value)/unit + share
			misfit += floats.Dot(along.RawRowView(i), along.RawRowView(i)) / variance
			logVolume += math.Log(variance)
		}
		evidence := -(float64(m.judges-1)*math.Log(misfit) + logVolume) / 2
		if evidence > f.Evidence {
			f.Evidence, ridge = evidence, min(1, share)*unit
		}
	}
	return ridge, m.assess(ctx, &f.Part.Candidate, k)
}

// assess measures goodness among the judges. It first takes from K its mean between different rows, which would
// otherwise vote for the larger class, and scales it into [−1, 1]. γ is then the mean size of the margins.
func (m *mixture) assess(ctx context.Context, c *Candidate, k *mat.Dense) (err error) {
	among := mat.DenseCopyOf(k.Slice(0, m.judges, 0, m.judges))
	values := among.RawMatrix().Data
	mean := (solving.Sum(values) - among.Trace()) / float64(m.judges*(m.judges-1))
	floats.AddConst(-mean, values)
	judges := &dataset.Data{Features: naming.NumberedFeatures(m.judges), Classes: m.Classes, ClassWeight: m.data.ClassWeight}
	columns := make([]int, m.judges)
	for i, row := range m.labeled[:m.judges] {
		among.Set(i, i, 0)
		columns[i], judges.Y = i, append(judges.Y, m.classes[row])
	}
	largest := max(1e-100, floats.Norm(values, math.Inf(1)))
	for at := range values {
		values[at] /= largest
	}
	judges.Objects, err = objects.NewSimilarities(among, columns)
	if err != nil {
		return errPrecision
	}
	g, err := theory.Assess(ctx, search.Kernel{Measure: simlearn.Precomputed}, judges, 1)
	if err == nil {
		g, err = g.AtGamma(max(1e-20, floats.Norm(g.Margins, 1)/float64(m.judges)))
	}
	if err == nil {
		c.Epsilon, c.Gamma, c.Tau, c.Wrong = g.Epsilon, g.Gamma, g.Tau, g.Wrong
	}
	return err
}
