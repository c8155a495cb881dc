package tableio

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/goodsim/goodsim/simlearn/internal/column"
	"github.com/goodsim/goodsim/simlearn/internal/objects"
)

// The choices that package dataset documents, and their values.
const (
	HeaderDetect  Header = ""
	HeaderPresent Header = "yes"
	HeaderAbsent  Header = "no"

	MissingRefuse Missing = ""
	MissingDrop   Missing = "drop"
	MissingMean   Missing = "mean"

	TextRefuse     Text = ""
	TextDrop       Text = "drop"
	TextOneHot     Text = "one-hot"
	TextWords      Text = "words"
	TextCharacters Text = "characters"

	missingKept Missing = "kept" // as NaN, for series
)

// Header says whether the first row is one.
type Header string

// Missing is what to do with a missing value.
type Missing string

// Text is what to do with a column of text.
type Text string

// Options is dataset.Options, field for field.
type Options struct {
	Label                string
	NoLabel              bool
	LabelFile, Unlabeled string
	ID, Group            string
	Relabel              map[string]string
	Separator, Decimal   rune
	Header               Header
	Drop, Keep, Features []string
	Missing              Missing
	MissingMarks         []string
	Means                []float64
	Text                 Text
	OneHot               []string
	Format, Array, Sheet string
	Limits               Limits
	OnlyNamedLabel       bool
	Sparse               bool
	Objects              objects.Kind
	Column               string
	Ngrams               [2]int
	Skip                 int
	Encoding             string
}

func (o Options) countsText() bool { return o.Text == TextWords || o.Text == TextCharacters }

// readsText says that the rows are one column of strings.
func (o Options) readsText() bool { return o.Objects == objects.Strings || o.countsText() }

func (o Options) checkKind() error {
	switch {
	case o.Objects != objects.Dense && (o.Sparse || o.countsText()):
		return errors.New("the objects option keeps the rows whole, so they cannot also be sparse or counted")
	case o.Column != "" && !o.readsText():
		return errors.New("the column option names the text to read as strings or to count; add the objects or the text option")
	case o.Ngrams != [2]int{} && !o.countsText():
		return errors.New(`the ngrams option is for text that is counted; add dataset.Options{Text: "words"}`)
	case o.Objects == objects.Series && o.Missing != MissingRefuse:
		return errors.New("a series ends at its last value and can have no gap, so the missing option does not apply")
	}
	return checkChoice("objects", o.Objects, objects.Strings, objects.Series, objects.Similarities)
}

func (o Options) check() error {
	switch {
	case o.Decimal != 0 && o.Decimal != '.' && o.Decimal != ',':
		return fmt.Errorf("the decimal mark is %q; it must be '.' or ','", o.Decimal)
	case strings.ContainsRune("\"\r\n", o.Separator) || !utf8.ValidRune(o.Separator):
		return fmt.Errorf("%q cannot be a separator", o.Separator)
	case o.Skip < 0 || o.Skip > math.MaxInt32:
		return fmt.Errorf("%d lines cannot be skipped", o.Skip)
	case o.NoLabel && o.Label != "":
		return errors.New("a label column was named, but also said to be absent")
	case o.LabelFile != "" && (o.NoLabel || o.Label != ""):
		return errors.New("the label-file option gives the labels, so the label and no-label options do not apply")
	case o.Means != nil && (len(o.Means) != len(o.Features) || slices.ContainsFunc(o.Means, func(mean float64) bool { return !column.IsFinite(mean) })):
		return fmt.Errorf("the means option must have a finite number for each of the %d names in the features option", len(o.Features))
	}
	return cmp.Or(
		checkChoice("header", o.Header, HeaderPresent, HeaderAbsent),
		checkChoice("missing", o.Missing, MissingDrop, MissingMean),
		checkChoice("text", o.Text, TextDrop, TextOneHot, TextWords, TextCharacters),
		o.checkKind(),
		checkChoice("format", o.Format, "delimited", "arff", "libsvm", "libsvm0", "vectors"),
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
