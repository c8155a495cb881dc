package simlearn

import "github.com/goodsim/goodsim/simlearn/dataset"

// These are the optional abilities of a learner or a model, beside [Stepper], [Similarity] and [Transformer].

// Checker is a learner that can judge its settings with no data.
type Checker interface {
	// Check reports the first invalid setting, by name.
	Check() error
}

// Tunable is a learner that offers a grid, which eval.Tuned tries if it is given no axes.
type Tunable interface {
	Grid() []Axis
}

// Adaptable is a learner whose defaults depend on the kind of rows. Its Fit adapts it by itself.
// Tuning, searches and the command do so first, so that each value which they then set is taken as it is.
type Adaptable interface {
	// For returns the learner with the default for such rows in each setting that is still at its preset's value.
	For(kind dataset.Kind, features int) Learner
}

// Combiner is a learner that makes more of a tuning grid than its best model.
type Combiner interface {
	// Combine gets the fits that did not fail, in order and on the training rows,
	// with the scores that tuning gave them. A nil model means to keep the best.
	Combine(models []Model, accuracies []float64) (Model, error)
}

// DescribedModel is a model that knows its method, features and classes. All of goodsim's are.
type DescribedModel interface {
	Model
	Info() Info
}

// MatrixModel is a model that has learned a matrix, which a notebook then draws.
type MatrixModel interface {
	Model
	A() NamedMatrix
}

// ObjectiveModel is a model that came of minimising something.
type ObjectiveModel interface {
	Model
	Objective() float64 // on the training rows
	Stop() Stop
}

// OnlineModel is a model that was corrected one mistake at a time.
type OnlineModel interface {
	Model
	Updates() int
}
