//go:build cuda

package cudaops

import (
	"context"
	"slices"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

// searcher answers one query on an index.
type searcher struct {
	*call
	x       *index
	query   simlearn.Query
	a       matrix
	classOf []int
	// lists has perQuery lists for each query.
	lists    neighborLists
	perQuery int
	progress simlearn.Progress
}

// lot is some queries, in ascending order, and the places that hold all their neighbours.
type lot struct {
	queries []int
	among   span
}

func (x *index) Search(ctx context.Context, query simlearn.Query) ([][]simlearn.Neighbor, error) {
	if err := x.checker.Query(query); err != nil {
		return nil, err
	}
	s, count := searcher{x: x, query: query, classOf: x.classOf, perQuery: 1}, x.count
	if query.Rows != nil {
		count, s.classOf = query.Rows.RawMatrix().Rows, query.Classes
	}
	if query.Scope == simlearn.EachClass {
		s.perQuery = x.classes()
	}
	s.lists = slices.Repeat(neighborLists{{}}, count*s.perQuery)
	s.progress = simlearn.Progress{Task: "searching", Total: len(s.lists)}
	err := x.use(ctx, func(c *call) {
		s.call, s.a = c, c.uploadMatrix(query.A)
		for _, l := range s.lots(count) {
			s.search(l)
		}
	})
	if err != nil {
		return nil, err
	}
	s.progress.Done = s.progress.Total
	simlearn.Report(ctx, s.progress)
	return s.lists, nil
}

// lots parts the queries by class if each searches its own. Small classes
// share a lot, since a wait for the device costs more than the terms in vain.
func (s *searcher) lots(count int) (lots []lot) {
	if s.query.Scope != simlearn.SameClass {
		all, _ := groupByClass(make([]int, count), 1)
		return []lot{{all, span{0, s.x.count}}}
	}
	queries, starts := groupByClass(s.classOf, s.x.classes())
	for first := 0; first < s.x.classes(); {
		lotUpTo := func(end int) lot {
			return lot{queries[starts[first]:starts[end]], span{s.x.classStarts[first], s.x.classStarts[end]}}
		}
		end := first + 1
		for end < s.x.classes() && s.isSmall(lotUpTo(end+1)) {
			end++
		}
		if l := lotUpTo(end); len(l.queries) > 0 && l.among.size() > 0 {
			slices.Sort(l.queries)
			lots = append(lots, l)
		}
		first = end
	}
	return lots
}

func (s *searcher) isSmall(l lot) bool {
	const termsBeside = 64 // the worth of keeping a pair's bound
	return len(l.queries)*l.among.size() <= s.sharedTerms/(s.x.depth()+termsBeside)
}

// search puts as many of a lot's queries at a time on the device as there is room for.
func (s *searcher) search(l lot) {
	k := min(s.query.K, s.widest(l))
	sorts := k > s.largestSelect
	queryBytes := 16*s.x.features + 8*s.x.depth() + 40
	if sorts {
		queryBytes += s.x.count * (16 + 2*neighborBytes)
	} else {
		queryBytes += 8*tilesOf(l.among).size()*tileGroups + s.perQuery*(2*k*neighborBytes+72)
	}
	size := s.chunk(len(l.queries), queryBytes, "the search of one query")
	if tileSize < size && size < len(l.queries) {
		size -= size % tileSize
	}
	for queries := range slices.Chunk(l.queries, size) {
		if !s.goesOn() {
			return
		}
		s.scoped(func() {
			if sorts {
				s.sortAll(queries, k)
			} else {
				s.selectBest(lot{queries, l.among}, k)
			}
		})
		s.progress.Done += len(queries) * s.perQuery
		if s.err == nil && s.progress.Done < s.progress.Total {
			simlearn.Report(s.ctx, s.progress)
		}
	}
}

// widest bounds the rows that any one of a lot's lists is chosen from.
func (s *searcher) widest(l lot) (rows int) {
	if s.query.Scope == simlearn.AllRows || s.query.Scope == simlearn.OtherClasses {
		return l.among.size()
	}
	for class := range s.x.classes() {
		if places := s.x.placesOf(class); l.among.holds(places.from) {
			rows = max(rows, places.size())
		}
	}
	return rows
}

// wish says what one of a query's lists is chosen from.
func (s *searcher) wish(query, list int) wishData {
	w := wishData{self: -1, among: span{0, s.x.count}}
	if s.query.Rows == nil {
		w.self = query
	}
	switch s.query.Scope {
	case simlearn.SameClass:
		w.among = s.x.placesOf(s.classOf[query])
	case simlearn.OtherClasses:
		w.shunned = s.x.placesOf(s.classOf[query])
	case simlearn.EachClass:
		w.among = s.x.placesOf(list)
	}
	return w
}

// load puts queries on the device.
func (s *searcher) load(queries []int) sideData {
	count, features := len(queries), s.x.features
	first, last := queries[0], queries[count-1]
	var values pointer
	switch {
	case s.query.Rows == nil:
		values = reserve[float64](s.call, count*features)
		s.launchEach("gatherRows", count*features, s.x.all.scoring.rows.values, uploadInts(s.call, queries), count, features, values)
	case last-first+1 == count:
		values = upload(s.call, flat(block(s.query.Rows, span{first, last + 1}, span{0, features}))...)
	default:
		gathered := make([]float64, 0, count*features)
		for _, query := range queries {
			gathered = append(gathered, s.query.Rows.RawRowView(query)...)
		}
		values = upload(s.call, gathered...)
	}
	return s.side(values, count, features, s.a)
}

// selectBest bounds all scores in float32, and finds in float64 only those that the bounds leave open.
func (s *searcher) selectBest(l lot, k int) {
	c, x, count := s.call, s.x, len(l.queries)
	job := x.newSearch(c, count, l.among)
	job.scoring.queries = s.load(l.queries)
	wishes := s.wishes(l.queries)
	onDevice, wishesOnDevice := upload(c, job), upload(c, wishes...)
	c.launchEach("aimQueries", count*lanes, onDevice)
	if x.weightColumns(count) >= c.manyQueries {
		x.boundMany(c, onDevice, job.tiles, count)
	} else {
		x.boundFew(c, onDevice, job.tiles, count, onDevice+queryCountInSearch)
	}
	lists, spares := reserve[simlearn.Neighbor](c, len(wishes)*k), reserve[simlearn.Neighbor](c, len(wishes)*k)
	sizes := reserve[int32](c, len(wishes))
	c.launchSliced("listNeighbors", len(wishes), x.selectSeconds(s.widest(l)), onDevice, wishesOnDevice, k, lists, spares, sizes)
	found := read(c, make([]simlearn.Neighbor, len(wishes)*k), lists)
	for i, size := range read(c, make([]int32, len(wishes)), sizes) {
		if c.err == nil {
			s.lists[l.queries[i/s.perQuery]*s.perQuery+i%s.perQuery] = slices.Clip(found[i*k:][:size])
		}
	}
}

// wishes has one for each list of the queries, with its own queue.
func (s *searcher) wishes(queries []int) []wishData {
	wishes, groups := make([]wishData, 0, len(queries)*s.perQuery), 0
	for i, query := range queries {
		for list := range s.perQuery {
			w := s.wish(query, list)
			w.query, w.queue = i, pointer(4*groups)
			groups += divideUp(w.among.to, groupSize) - w.among.from/groupSize
			wishes = append(wishes, w)
		}
	}
	queues := reserve[int32](s.call, groups)
	for i := range wishes {
		wishes[i].queue += queues
	}
	return wishes
}

// sortAll is for long lists, which merges would take too long to build. It scores and sorts every row.
func (s *searcher) sortAll(queries []int, k int) {
	x, scoring := s.x, s.x.all.scoring
	scoring.queries = s.load(queries)
	sorted := s.sortRows(s.scoreAll(scoring, x.measure, 0, 1), len(queries), x.count, search.Descending)
	ranked := read(s.call, make([]simlearn.Neighbor, len(queries)*x.count), sorted)
	for i := 0; i < len(queries)*s.perQuery && s.err == nil; i++ {
		query, list := queries[i/s.perQuery], i%s.perQuery
		w, found := s.wish(query, list), make([]simlearn.Neighbor, 0, k)
		for _, n := range ranked[i/s.perQuery*x.count:][:x.count] {
			place := x.classStarts[x.classOf[n.Row]] // any of its class will do
			if len(found) < k && n.Row != w.self && w.among.holds(place) && !w.shunned.holds(place) {
				found = append(found, n)
			}
		}
		s.lists[query*s.perQuery+list] = found
	}
}
