package search

import (
	"context"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/exact"
)

type reference struct{}

func (reference) Name() string { return "reference" }

func (reference) Index(ctx context.Context, given simlearn.Corpus) (simlearn.Index, error) {
	c, err := newCorpus(ctx, given)
	if err != nil {
		return nil, err
	}
	return referenceIndex{c}, nil
}

type referenceIndex struct{ *corpus }

func (referenceIndex) Backend() string { return reference{}.Name() }

func (referenceIndex) Close() error { return nil }

func (x referenceIndex) Search(ctx context.Context, query simlearn.Query) ([][]simlearn.Neighbor, error) {
	r, err := x.checkQuery(query)
	if err != nil {
		return nil, err
	}
	result := x.results(r)
	var q exact.Query
	best := make([]topK, len(result)/r.count)
	for i := range r.count {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		q.Set(r.rows.RawRowView(i), r.a)
		for list := range best {
			best[list].reset(r.k)
		}
		for row, class := range x.classOf {
			same, list := class == r.classOf[i], 0
			if r.self && row == i || r.scope == simlearn.SameClass && !same || r.scope == simlearn.OtherClasses && same {
				continue
			}
			if r.scope == simlearn.EachClass {
				list = class
			}
			best[list].offer(simlearn.Neighbor{Row: row, Score: x.Score(&q, row)})
		}
		for list := range best {
			at := i*len(best) + list
			result[at] = best[list].ranked(result[at])
		}
	}
	return result, nil
}

func (x referenceIndex) Train(ctx context.Context, s simlearn.Stretch) (log simlearn.Log, err error) {
	a, err := x.checkStretch(s)
	if err != nil {
		return log, err
	}
	var q exact.Query
	var best topK
	for ; log.Visited < len(s.Rows); log.Visited++ {
		if err := ctx.Err(); err != nil {
			return log, err
		}
		row := s.Rows[log.Visited]
		targets := x.comparedTargets(&s, row)
		if len(targets) == 0 {
			continue
		}
		q.Set(x.RawRowView(row), a)
		best.reset(len(targets))
		if s.Candidates != nil {
			for _, other := range s.Candidates[row] {
				best.offer(simlearn.Neighbor{Row: other, Score: x.Score(&q, other)})
			}
		} else {
			for other, class := range x.classOf {
				if class != x.classOf[row] {
					best.offer(simlearn.Neighbor{Row: other, Score: x.Score(&q, other)})
				}
			}
		}
		if impostors := rowsOf(best.ranked(nil)); x.ScoreSum(&q, targets) <= x.ScoreSum(&q, impostors) {
			x.Update(a, s.Form, s.Rate, row, targets, impostors)
			log.Updates = append(log.Updates, simlearn.Update{Position: log.Visited, Impostors: impostors})
		}
	}
	return log, nil
}
