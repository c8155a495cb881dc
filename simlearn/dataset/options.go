package dataset

import "github.com/goodsim/goodsim/simlearn/internal/tableio"

// Header says whether a file's first row names the columns.
type Header = tableio.Header

// The header choices.
const (
	HeaderDetect  = tableio.HeaderDetect
	HeaderPresent = tableio.HeaderPresent
	HeaderAbsent  = tableio.HeaderAbsent
)

// Missing says what becomes of a feature that is empty, ?, NA, NaN, Inf or the like.
type Missing = tableio.Missing

// The policies for missing values. [Data.Notes] says what they did.
const (
	MissingRefuse = tableio.MissingRefuse // an error with the line and column
	MissingDrop   = tableio.MissingDrop   // the row is left out
	MissingMean   = tableio.MissingMean   // it takes the mean of the column's other values
)

// Text says what becomes of feature columns that hold text.
type Text = tableio.Text

// The policies for text columns.
const (
	TextRefuse = tableio.TextRefuse // an error that names the column
	TextDrop   = tableio.TextDrop   // they are left out
	TextOneHot = tableio.TextOneHot // as if named in [Options.OneHot]
	// The rows are the sparse counts of one column's n-grams, as [Data.CountWords] and [Data.CountCharacters] make them.
	TextWords      = tableio.TextWords
	TextCharacters = tableio.TextCharacters
)

// Options settles what a file leaves open. The zero value works everything out
// from the file. A column is given by its name, or by its number from 1.
type Options struct {
	// Label is the label column, or array of an .npz file. The default is the one
	// called class, label or target in any letter case, or else the last.
	Label   string
	NoLabel bool // every row is unlabeled
	// LabelFile is the path of the labels of an IDX or .npy file, itself in either format. For IDX
	// the default is the file beside it that has "labels" in its name in place of "images".
	LabelFile string
	// Unlabeled is a label that, like an empty one, marks an unlabeled row.
	Unlabeled string
	// ID is the column that names the rows. The default is one that looks like ids, or else the rows' numbers from 0.
	ID string
	// Group is a column, such as a patient, whose rows a split keeps on one side.
	Group string
	// Relabel gives labels other names, so that misspelt classes merge, as in {"Oak": "oak"}.
	// An empty name makes their rows unlabeled.
	Relabel   map[string]string
	Separator rune // a space stands for any run of white space
	Decimal   rune // '.' or ','
	Header    Header
	Drop      []string // columns to leave out
	Keep      []string // columns that are features although they look like ids
	// Features, if set, are the only features to read, such as those of a model.
	// They are matched as in [Align], and the label column becomes optional, as do dropped
	// columns. So the options that read the training rows also read new ones.
	// A feature such as "colour=red" is made from the column colour.
	Features []string

	Missing      Missing
	MissingMarks []string // further ways in which the file writes a missing value, such as -999
	// Means, if set, is what [MissingMean] fills in for each of Features, so that new
	// rows get the means of the training data.
	Means []float64
	Text  Text
	// OneHot lists columns that become a 0/1 feature for each value, named as in "colour=red".
	OneHot []string

	// Format is delimited, arff, libsvm, libsvm0 for indices that start at 0, or vectors for word2vec and GloVe. It is
	// needed only for a text file whose content leaves that open.
	Format string
	Array  string // the array of an .npz file that holds the features
	Sheet  string // the sheet of a workbook, by name or by number from 1; see package xlsx

	Limits Limits // they pass on to [Data.Limits]
	// OnlyNamedLabel leaves the rows unlabeled unless Label names a column, or one is called class, label or target.
	// It suits rows that pairs or triplets go with.
	OnlyNamedLabel bool

	// Sparse keeps the rows sparse. So are those of a SciPy matrix, and of a LIBSVM or sparse ARFF file that is too large to be dense.
	Sparse bool
	// Objects reads the rows as [KindStrings], [KindSeries] of any lengths, or [KindSimilarities].
	// The last is a square matrix or, with Features, new rows against the rows of one.
	Objects Kind
	Column  string // that holds the strings or the text to count, if several might
	Ngrams  [2]int // the shortest and longest to count; by default 1 and 1 for words, and 2 and 4 for characters

	Skip int // the lines at the top of a text file or sheet to pass over
	// Encoding is that of a text file, by its name on the web, such as shift_jis. UTF-8, UTF-16 and Windows-1252 need none.
	Encoding string
}

// Limits bounds what is read and allocated, so that a mistake or a damaged file gets an error in place of all the memory.
// A field left at zero has its default, which WithDefaults fills in.
//
//	Bytes        of a file, also after decompression
//	LineBytes    of a line of text
//	Rows, Features, Classes
//	Cells        rows × features
//	MatrixCells  of a matrix that a learner makes, such as a full A of features × features
type Limits = tableio.Limits
