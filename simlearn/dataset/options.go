package dataset

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"
)

// Header says whether a file's first row names the columns.
type Header string

// The header choices.
const (
	HeaderDetect  Header = ""
	HeaderPresent Header = "yes"
	HeaderAbsent  Header = "no"
)

// Missing says what becomes of a feature that is empty, ?, NA, NaN, Inf or the like.
type Missing string

// The policies for missing values. [Data.Notes] says what they did.
const (
	MissingRefuse Missing = ""     // an error with the line and column
	MissingDrop   Missing = "drop" // the row is left out
	MissingMean   Missing = "mean" // it takes the mean of the column's other values
)

// Text says what becomes of feature columns that hold text.
type Text string

// The policies for text columns.
const (
	TextRefuse Text = ""        // an error that names the column
	TextDrop   Text = "drop"    // they are left out
	TextOneHot Text = "one-hot" // as if named in [Options.OneHot]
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

	// Format is delimited, arff, libsvm, or libsvm0 for indices that start at 0. It is
	// needed only for a text file whose content leaves that open.
	Format string
	Array  string // the array of an .npz file that holds the features
	Sheet  string // the sheet of a workbook, by name or by number from 1; see package xlsx

	Limits Limits // they pass on to [Data.Limits]
}

func (o Options) check() error {
	switch {
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("the decimal mark is %q; it must be '.' or ','", o.Decimal)
	case strings.ContainsRune("\"\r\n", o.Separator) || !utf8.ValidRune(o.Separator):
		return fmt.Errorf("%q cannot be a separator", o.Separator)
	case o.NoLabel && o.Label != "":
		return errors.New("a label column was named, but also said to be absent")
	case o.LabelFile != "" && (o.NoLabel || o.Label != ""):
		return errors.New("the label-file option gives the labels, so the label and no-label options do not apply")
	case o.Means != nil && (len(o.Means) != len(o.Features) || slices.ContainsFunc(o.Means, func(mean float64) bool { return !isFinite(mean) })):
		return fmt.Errorf("the means option must have a finite number for each of the %d names in the features option", len(o.Features))
	}
	return cmp.Or(
		checkChoice("header", o.Header, HeaderPresent, HeaderAbsent),
		checkChoice("missing", o.Missing, MissingDrop, MissingMean),
		checkChoice("text", o.Text, TextDrop, TextOneHot),
		checkChoice("format", o.Format, "delimited", "arff", "libsvm", "libsvm0"),
		o.Limits.Check(),
	)
}

// checkChoice reports an option that is neither empty nor valid.
func checkChoice[T ~string](option string, value T, valid ...T) error {
	if value == "" || slices.Contains(valid, value) {
		return nil
	}
	list := string(valid[0])
	for _, name := range valid[1:] {
		list += " or " + string(name)
	}
	return fmt.Errorf("%s is %q; it must be %s", option, value, list)
}
