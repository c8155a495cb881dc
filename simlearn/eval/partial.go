package eval

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

// end records the outcomes of a batch that ran to its end or was interrupted, and returns why it fell short.
func (b *batch) end(ctx context.Context, outcomes []outcome, err error) error {
	if err == nil {
		return b.record(outcomes)
	}
	done, scored := 0, false
	for _, o := range outcomes {
		if !o.Pending {
			done++
			scored = scored || o.err == nil
		}
	}
	if scored && errors.Is(err, ctx.Err()) && b.record(outcomes) == nil {
		b.partial = fmt.Sprintf("These results are partial: the work was interrupted after %d of %d trials.", done, len(outcomes))
	}
	return err
}

// finishedRepeats counts the first repeats that have no pending trial.
func (r *Results) finishedRepeats() int {
	splits := r.Protocol.Splits()
	for _, s := range r.Scores {
		pending := slices.IndexFunc(s.Trials, func(t Trial) bool { return t.Pending })
		if pending >= 0 {
			splits = min(splits, pending)
		}
	}
	return splits / max(1, r.Protocol.Folds)
}

// soFar cuts the results to their finished repeats, since means over different splits do not compare.
// Like the others of its name it takes the batch's warning, and returns nil if there is nothing to show.
func (r *Results) soFar(warning string) *Results {
	if warning == "" || r.finishedRepeats() == 0 {
		return nil
	}
	planned := r.Protocol.Splits()
	r.Protocol.Repeats = r.finishedRepeats()
	kept := r.Protocol.Splits()
	for i, s := range r.Scores {
		r.Scores[i].Trials = s.Trials[:kept]
	}
	r.warnFirst(fmt.Sprintf("%s On %s, every method has finished %d of the %d splits.", warning, r.Data, kept, planned))
	r.summarise()
	return r
}

// soFar cuts the comparison to its finished sets, or else to a part of the first.
func (c *Comparison) soFar(warning string) *Comparison {
	if warning == "" {
		return nil
	}
	first, planned := c.Sets[0], len(c.Sets)
	c.Sets = slices.DeleteFunc(c.Sets, func(r *Results) bool { return r.finishedRepeats() < r.Protocol.Repeats })
	switch {
	case len(c.Sets) > 0:
		c.Sets[0].warnFirst(fmt.Sprintf("%s Every method has finished %d of the %d data sets.", warning, len(c.Sets), planned))
	case first.soFar(warning) != nil:
		c.Sets = []*Results{first}
	default:
		return nil
	}
	c.summarise()
	return c
}

func (s *Search) soFar(warning string) *Search {
	if warning == "" || s.summarise() != nil {
		return nil
	}
	s.Results.warnFirst(warning)
	return s
}

func (r *Results) warnFirst(warning string) { r.Warnings = slices.Insert(r.Warnings, 0, warning) }
