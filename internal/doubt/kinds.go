package doubt

// Doubts about data. A way out is written as dataset.Options{…}, which the command turns into flags.
var (
	MarkerClass = declare("%q is kept as a class; if it marks unlabeled rows, say so with the unlabeled option",
		"$1 is kept as a class, and counts in every accuracy; if it marks unlabeled rows, "+
			"leave their labels empty or read the file with dataset.ReadFile(path, dataset.Options{Unlabeled: $1})")
	MarkerClasses = declare("several classes may mark unlabeled rows, and the relabel option takes them all: %s",
		"several classes may mark unlabeled rows; dataset.Options{Relabel: map[string]string{$1}} takes them all")
	AlikeClasses = declare("%q and %q look alike, but are kept as two classes; the relabel option merges them",
		"$1 and $2 look alike, but are kept as two classes; dataset.Options{Relabel: map[string]string{$2: $1}} merges them")
	LostClass   = declare("no row with the label %q is left", "every row with the label $1 was dropped for a missing value")
	IdleRelabel = declare("no row has the label %q, which the relabel option names",
		"no row has the label $1, so it was not relabeled; check its spelling")
	MeasuredLabel = declare("the label looks like a measurement, but each of its values is a class",
		`the label looks like a measurement, but each of its values is a class; `+
			`dataset.Options{Label: "COLUMN"} names another column`)
	OtherLabel = declare("%q looks more like a class than the last column; if it is the label, name it with the label option",
		"$1 looks more like a class than the last column; if it is the label, "+
			"read the file with dataset.ReadFile(path, dataset.Options{Label: $1})")
	NoLabelFile = declare("no file of labels was found beside it; if there is one, name it with the label-file option",
		`no file of labels was found beside it; if there is one, name it with dataset.Options{LabelFile: "FILE"}`)
	LikelyID = declare("%q is a feature, but may be an id; if so, leave it out with the drop option",
		"$1 is a feature, but may be an id; leave it out with dataset.Options{Drop: []string{$1}}, "+
			"or confirm it with dataset.Options{Keep: []string{$1}}")
	NominalNumbers = declare("nominal, but read as numbers unless named in the one-hot option: %s",
		`declared as nominal, but read as numbers: $1; dataset.Options{OneHot: []string{"COLUMN"}} gives each value a feature`)
	NewValues     = declare("new values of %q, which are 0 in all of those: %s", "$1 has values that no feature stands for: $2")
	NotPublished  = declare("its numbers differ from the published set", "")
	SelectorLabel = declare("the label is a train/test selector and no diagnosis, so accuracy on it has no medical meaning", "")
	MissingZeros  = declare("zeros stand for missing values", "")
)

// Doubts about a PCA.
var (
	FewComponents = declare("a PCA to %d components was asked for, but the %d rows of %d features have only %d", "")
	WideColumn    = declare("column %q has %.1f%% of the variance, and a PCA does not scale; put the columns in one unit first", "")
)

// Doubts about a fit.
var (
	FitUnfinished      = declare("the fit did not converge: %v", "")
	RunUnfinished      = declare("the run did not converge: %v", "")
	ProblemsUnfinished = declare("the fit did not converge on %d of %d problems; regularise more, or set scale=standard", "")
	ZeroAlpha          = declare("α is zero in %d of %d problems, which then score every row 0; "+
		"lower lambda or raise gamma, unless the classes have the same mean", "")
	AllVote           = declare("k is %d but there are only %d labeled rows, so all of them vote", "")
	FewTargets        = declare("class %q has only %d labeled rows, so each has %d targets in place of k = %d%s", "")
	SmallClass        = declare("class %q has only %s, so %s%s", "")
	LoneRow           = declare("class %q has only 1 labeled row, which can only be the last of a triplet", "")
	CrowdedRows       = declare("%d rows have %d or more impostors each, and only the nearest were counted", "")
	RankOverFeatures  = declare("rank is %d but there are only %d features, so the map has that many dimensions", "")
	RankOverRows      = declare("rank is %d but there are only %d labeled rows, so the map has that many dimensions", "")
	RankOverDimension = declare("rank is %d, but the %d rows of %d features have only %d dimensions, so the map has %[4]d", "")
)

// Doubts about whether the theory applies.
var (
	LongRows     = declare("the theorem assumes ‖x‖ ≤ 1, but a scaled row has the norm %.3g", "")
	LargeKInGap  = declare("the theorem assumes K in [−1, 1], but |K| reaches %.3g", "")
	LargeKInVote = declare("the theory assumes K in [−1, 1], but |K| reaches %.3g; on the theory's scale, γ is %.3g", "")
	LargeKInDraw = declare("the theorem assumes K in [−1, 1], but |K| reaches %.3g; the count is for K and γ divided by that", "")
	UnlikeRows   = declare("the theorem assumes that all rows are drawn alike, "+
		"but class %q is %.0f%% of the labeled rows and %.0f%% of those held out", "")
	LargeDelta     = declare("the theorem assumes δ < γε₁/4 = %.3g, but δ is %.3g; lower Delta", "")
	SilentClass    = declare("class %q has no reasonable row to vote for it", "")
	VacuousEpsilon = declare("ε is at least 1, which is vacuous: a similarity that is always 0 has ε = 1", "")
)

// Doubts about a fixed test set, and about a graph.
var (
	TestOnlyClass = declare("class %q is only among the test rows, so no method can get it right", "")
	UnreachedRows = declare("the graph of neighbours falls into pieces, and %d rows are in those with no label; label some of them", "")
)

// Doubts about a similarity of the user's.
var (
	Distances = declare("the diagonal holds each row's smallest entry, so these look like distances, and the nearest rows would be the farthest; "+
		"give similarities, such as exp(−d/mean d)", "")
	UnevenVote = declare("an offset in K (its mean is %.3g) and the classes' unequal shares of the vote make ε large, and not the ranking: "+
		"with an equal say for each class, ε is %.3g and %.0f%% are wrong; subtract the mean, or balance the class weights", "")
)

// Doubts about a file's rows and columns, and about their scale.
var (
	UniqueLabels = declare("there are %d classes in %d labeled rows, so the labels may be names or measurements, and no classes; "+
		`dataset.Options{Label: "COLUMN"} names another column`, "")
	RepeatedName = declare("several columns are called %q, so the later ones have .1, .2 and so on after their names; rename them if that is not meant", "")
	BlankRows    = declare("rows of only separators were skipped (%s), so the answers do not line up with the file; join them by id or line", "")
	FewerRows    = declare("the first line promises %d rows, and there are fewer; the file may be cut short", "")
	FarRow       = declare("%s has %v in %q, so far from the other rows that it sets the scale; "+
		`if such a value stands for none, say so with dataset.Options{MissingMarks: []string{%q}}`, "")
	WideUnit = declare("%q is in far larger units than the other features, and nearly alone decides which rows are alike; set scale=standard", "")
	OneClass = declare("α gives every labeled row the class %q; lower gamma, or check the features and their scale", "")
)

// Doubts about predictions.
var (
	SameAnswer = declare("the model gives every labeled row that it was tried on the class %q; regularise less, and check the features and their scale", "")
	SameTrials = declare("%s gave every test row the same class in %d of %d trials; regularise less, and check the features and their scale", "")
)

// AfterPCA starts the one note of a comparison that is no doubt, and yet is needed to read it.
const AfterPCA = "every method comes after a PCA"

// ZeroLoss is the warning of a JSL fit that ended before A moved. It is no note, as the model's stop tells it.
const ZeroLoss = "the loss is already zero, so A has not moved; a larger γ (the setting Gamma) makes A move"
