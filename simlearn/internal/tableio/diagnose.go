package tableio

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// problem is one reason why a file cannot be read as it is.
type problem struct {
	text string         // with the ways out
	fix  func(*Options) // takes the likeliest way; nil if only the user can tell, or the file must change
}

func (p *problem) Error() string { return p.text }

// diagnosis is all the problems of a file.
type diagnosis struct {
	problems []*problem
	remark   string  // on the label, if it was guessed
	options  Options // the user's, with every fix
}

// diagnose reads a table that failed again, past its faults, and then with their fixes until nothing new turns up.
func (t *table) diagnose(options Options, first error) error {
	_, isCell := errors.AsType[*cellError](first)
	_, isProblem := errors.AsType[*problem](first)
	if !isCell && !isProblem {
		return first
	}
	// The label, the cells, the gaps in columns of text, and what only a whole reading shows.
	const mostRounds = 6
	d := &diagnosis{options: options}
	for range mostRounds {
		fixed := false
		for _, p := range d.round(t) {
			if slices.ContainsFunc(d.problems, func(known *problem) bool { return known.text == p.text }) {
				continue
			}
			d.problems = append(d.problems, p)
			if p.fix != nil {
				p.fix(&d.options)
				fixed = true
			}
		}
		if !fixed {
			break
		}
	}
	if len(d.problems) == 0 {
		return first
	}
	return d
}

// round returns the problems that are left under d.options.
func (d *diagnosis) round(t *table) []*problem {
	d.remark = ""
	c, err := t.plan(d.options)
	if err != nil {
		return []*problem{asProblem(err)}
	}
	b, err := t.survey(c, d.options)
	if err != nil {
		return []*problem{asProblem(err)}
	}
	isOpen := d.options.Label == "" && c.label != noColumn && c.wanted == nil && !t.endsWithLabel && t.outputs == nil
	if isOpen && !isLabelName(c.names[c.label]) {
		d.remark = fmt.Sprintf(`The label is taken to be %q; dataset.Options{Label: "COLUMN"} names another.`, c.names[c.label])
	}
	if problems := b.problems(); len(problems) > 0 {
		return problems
	}
	if _, err := t.read(d.options); err != nil {
		return []*problem{asProblem(err)}
	}
	return nil
}

func asProblem(err error) *problem {
	if p, isProblem := errors.AsType[*problem](err); isProblem {
		return p
	}
	return &problem{text: err.Error()}
}

func (d *diagnosis) Error() string {
	if len(d.problems) == 1 {
		return d.problems[0].text
	}
	text := fmt.Sprintf("there are %d problems:", len(d.problems))
	for _, p := range d.problems {
		text += "\n- " + p.text
	}
	return text
}

// advice returns the lines that follow the problems, with a call to paste if the file has a path.
func (d *diagnosis) advice(path string, asked Options) string {
	text := ""
	if d.remark != "" {
		text = "\n" + d.remark
	}
	unfixed := slices.DeleteFunc(slices.Clone(d.problems), func(p *problem) bool { return p.fix != nil })
	switch len(unfixed) {
	case len(d.problems):
		return text
	case 0:
		text += "\nOne way to read it:\n"
	default:
		text += "\nWith the rest settled, one way to read it:\n"
	}
	o := d.options
	o.Label = cmp.Or(o.Label, asked.Label)                                 // opening an .npz file uses it up
	if path == "" || asked.Features != nil || asked.Limits != (Limits{}) { // the call would lack those
		return text + o.asGo()
	}
	return text + fmt.Sprintf("dataset.ReadFile(%q, %s)", path, o.asGo())
}

// asGo returns the options as a literal, without the features, means and limits.
func (o Options) asGo() string {
	o.Features, o.Means, o.Limits, o.OnlyNamedLabel = nil, nil, Limits{}, false
	if o.Missing == missingKept {
		o.Missing = MissingRefuse
	}
	constants := map[any]string{
		MissingDrop: "MissingDrop", MissingMean: "MissingMean", TextDrop: "TextDrop", TextOneHot: "TextOneHot",
	}
	var fields []string
	for field, value := range reflect.ValueOf(o).Fields() {
		if value.IsZero() {
			continue
		}
		text := fmt.Sprintf("%#v", value)
		switch {
		case value.Kind() == reflect.Int32:
			text = strconv.QuoteRune(rune(value.Int()))
		case value.Kind() == reflect.String && constants[value.Interface()] != "":
			text = "dataset." + constants[value.Interface()]
		}
		fields = append(fields, field.Name+": "+text)
	}
	return "dataset.Options{" + strings.Join(fields, ", ") + "}"
}

// labelProblem takes the label from among the candidates, or says that there is none.
func labelProblem(cause string, candidates []string) *problem {
	const none = "the no-label option says that there is none: dataset.Options{NoLabel: true}"
	if len(candidates) == 0 {
		text := cause + `; name the label with dataset.Options{Label: "COLUMN"}, or ` + none
		return &problem{text, func(o *Options) { o.NoLabel = true }}
	}
	likeliest := candidates[len(candidates)-1]
	if i := slices.IndexFunc(candidates, soundsLikeLabel); i >= 0 {
		likeliest = candidates[i]
	}
	text := fmt.Sprintf("%s; the label may be %s, as in %s, or %s",
		cause, strings.ReplaceAll(naming.QuoteList(candidates), `", "`, `" or "`), Options{Label: likeliest}.asGo(), none)
	return &problem{text, func(o *Options) { o.Label = likeliest }}
}

func soundsLikeLabel(name string) bool {
	words := []string{"class", "label", "target", "species", "kind", "type", "category", "group", "diagnosis", "outcome"}
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(strings.ToLower(name), word) })
}

// labelCandidates returns the columns that have a few values, those of text if there are any.
func (c *columns) labelCandidates(t *table) []string {
	var texts, numbers []string
	for _, j := range c.features {
		cells := t.sample(j)
		switch {
		case c.oneHot[j] || distinct(cells) < 2 || !looksLikeClasses(cells):
		case t.isText(j):
			texts = append(texts, c.names[j])
		case distinct(cells) <= 10 && countCells(cells, isDigits) == len(cells):
			numbers = append(numbers, c.names[j])
		}
	}
	if texts != nil {
		return texts
	}
	return numbers
}
