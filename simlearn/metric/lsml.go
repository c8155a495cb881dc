package metric

import (
	"cmp"
	"context"
	"math"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/check"
	"github.com/goodsim/goodsim/simlearn/internal/linalg"
	"github.com/goodsim/goodsim/simlearn/internal/solving"
)

// LSMLSettings is least squared-residual metric learning, of Liu, Guo, Zhang, Jojic and Wang. It learns from claims that
// one pair is nearer than another. A triplet is one, and each same pair makes one with a different pair. It minimises
//
//	γ·mean max(0, d_near − d_far)² + tr A − log det A − features.
type LSMLSettings struct {
	Label string  `json:"label"` // for tables and legends; "lsml" if empty
	Gamma float64 `json:"gamma"` // smaller keeps A nearer to I; metric-learn's is 1
	// Pairs is how many of each kind to draw from the labels. 0 stands for 20·classes², up to 100,000.
	Pairs     int           `json:"pairs"`
	Seed      uint64        `json:"seed"` // for the draw
	K         int           `json:"k"`    // the neighbours that vote
	Scale     dataset.Scale `json:"scale"`
	MaxRounds int           `json:"max_rounds" limit:"round"`
	// Tolerance ends a fit once its steps gain no more than this share of the objective.
	Tolerance float64 `json:"tolerance"`
}

// LSML returns LSML on z-scores with γ = 100, followed by 3NN.
func LSML() LSMLSettings {
	return LSMLSettings{Gamma: 100, Seed: 1, K: 3, Scale: dataset.ScaleStandard, MaxRounds: 1000, Tolerance: 1e-6}
}

// Name returns the label.
func (s LSMLSettings) Name() string { return cmp.Or(s.Label, "lsml") }

// Grid returns the default tuning grid, most regularised first.
func (s LSMLSettings) Grid() []simlearn.Axis {
	return []simlearn.Axis{solving.Axis("gamma", 1, 10, 100, 1e3, 1e4)}
}

// Check reports the first invalid setting.
func (s LSMLSettings) Check() error {
	return cmp.Or(
		check.Positive("gamma", s.Gamma), checkPairs(s.Pairs),
		solving.CheckK(s.K), solving.CheckIterative(s.Scale, s.MaxRounds, s.Tolerance),
	)
}

// Fit returns a [*Model].
func (s LSMLSettings) Fit(ctx context.Context, train *dataset.Data) (simlearn.Model, error) {
	return fit.Model(ctx, s, train)
}

// Start returns a run at step 0. A step is an iteration of L-BFGS.
func (s LSMLSettings) Start(split *dataset.Split) (*fit.Run, error) { return fit.Start(s, split) }

// Begin makes the settings a [fit.Method]. Its L is upper triangular, so that the determinant is that of the diagonal.
func (s LSMLSettings) Begin(ctx context.Context, train *dataset.Data) (fit.Algorithm, error) {
	t, err := prepareLinked(ctx, s, train, s.Scale)
	if err != nil {
		return nil, err
	}
	c, err := s.comparisons(t)
	if err != nil {
		return nil, err
	}
	rows, err := labeledSpan(ctx, t, "")
	if err != nil {
		return nil, err
	}
	size := rows.Coordinates.RawMatrix().Cols
	return pairLoss{
		x: rows.Coordinates, start: linalg.Dense{Dense: linalg.Identity(size)}, pairs: c.pairs,
		loss:  func(distances, slopes []float64) float64 { return s.residuals(c.claims, distances, slopes) },
		prior: func(l, gradient []float64) float64 { return triangularLogDet(size, l, gradient) },
		onFeatures: func(ctx context.Context, _ *solving.Training, l linalg.Map) (linalg.Map, error) {
			whole, err := rows.Map(ctx, l.(linalg.Dense).Dense)
			return linalg.Dense{Dense: whole}, err
		},
	}.begin(ctx, t, s, s.K, s.Tolerance)
}

// comparisons takes the same and the different pairs side by side, and the fewer kind over again.
func (s LSMLSettings) comparisons(t *solving.Training) (c comparisons, err error) {
	paired := *t
	if t.Linked != nil {
		c.addTriplets(t.Linked.Triplets)
		paired.Linked = &dataset.Data{Pairs: t.Linked.Pairs}
	}
	random := randomOf(s.Seed)
	const bytesForAPair = 180
	same, different, err := pairsOf(&paired, s.Pairs, random, bytesForAPair)
	if err != nil {
		return c, err
	}
	if t.Linked == nil { // they are drawn in order
		random.Shuffle(len(same), func(i, j int) { same[i], same[j] = same[j], same[i] })
	}
	for i := 0; min(len(same), len(different)) > 0 && i < max(len(same), len(different)); i++ {
		c.add(same[i%len(same)], different[i%len(different)])
	}
	if t.Linked == nil || len(c.claims) == 0 {
		err = checkBothKinds(t, same, different)
	}
	return c, err
}

func (s LSMLSettings) residuals(claims [][2]int, distances, slopes []float64) (value float64) {
	weight := s.Gamma / float64(len(claims))
	for _, claim := range claims {
		if distances[claim[0]] <= distances[claim[1]] {
			continue
		}
		near, far := math.Sqrt(distances[claim[0]]), math.Sqrt(distances[claim[1]])
		value += weight * (near - far) * (near - far)
		slopes[claim[0]] += weight * (near - far) / near
		if far > 0 {
			slopes[claim[1]] -= weight * (near - far) / far
		}
	}
	return value
}

// triangularLogDet is the prior tr A − log det A − size. It also clears the gradient below the diagonal.
func triangularLogDet(size int, l, gradient []float64) float64 {
	value := trace(1)(l, gradient)
	for j := range size {
		clear(gradient[j*size:][:j])
		value -= 1 + 2*math.Log(l[j*size+j])
		gradient[j*size+j] -= 2 / l[j*size+j]
	}
	return value
}
