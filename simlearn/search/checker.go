package search

import (
	"context"
	"errors"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/usage"
)

// Checker lets a backend in another package refuse what these do, in the same words.
type Checker struct{ corpus *corpus }

// NewChecker checks a corpus, and returns the checker of what is asked of it.
func NewChecker(ctx context.Context, given simlearn.Corpus) (Checker, error) {
	c, err := newCorpus(ctx, given)
	return Checker{c}, err
}

// Query reports what is wrong with a query.
func (c Checker) Query(query simlearn.Query) error {
	if c.corpus == nil {
		return errNoChecker
	}
	_, err := c.corpus.checkQuery(query)
	return err
}

var errNoChecker = errors.New("the checker is empty; get one from NewChecker")

// Stretch reports what is wrong with a stretch.
func (c Checker) Stretch(s simlearn.Stretch) error {
	if c.corpus == nil {
		return errNoChecker
	}
	_, err := c.corpus.checkStretch(s)
	return err
}

// Track returns a context to work in, and a function that names the backends that have computed in it.
func Track(ctx context.Context) (context.Context, func() string) {
	return usage.Track(ctx, BackendOf(ctx))
}

// NoteChoice is for a backend that hands each piece of work to one of several
// others. It names the one chosen, so that the result can say what computed it.
// Such a backend's method Default() simlearn.Backend gives the one to name otherwise.
func NoteChoice(ctx context.Context, backend string) { usage.Note(ctx, backend) }
