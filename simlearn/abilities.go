package simlearn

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
