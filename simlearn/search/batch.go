package search

import (
	"cmp"
	"context"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

func (x *index) Search(ctx context.Context, query simlearn.Query) ([][]simlearn.Neighbor, error) {
	r, err := x.checkQuery(query)
	if err != nil {
		return nil, err
	}
	result := x.results(r)
	b := &batch{index: x, request: r, total: len(result)}
	if b.projected, err = r.a.Project(ctx, r.rows); err != nil {
		return nil, err
	}
	b.spare.New = func() any { return x.newTeam() }
	if r.scope != simlearn.EachClass {
		err = b.run(ctx, func(i int) *[]simlearn.Neighbor { return &result[i] })
	}
	for class := 0; r.scope == simlearn.EachClass && class < len(x.classSizes) && err == nil; class++ {
		b.scope = simlearn.SameClass
		for i := range b.classOf {
			b.classOf[i] = class
		}
		err = b.run(ctx, func(i int) *[]simlearn.Neighbor { return &result[i*len(x.classSizes)+class] })
	}
	if err != nil {
		return nil, err
	}
	return result, nil
}

// batch answers a request with teams of queries that lie close together, since
// those need nearly the same leaves.
type batch struct {
	index *index
	request
	projected *mat.Dense // Aᵀx for each query, or nil if that is left to its lane
	spare     sync.Pool  // of teams
	total     int
	done      atomic.Int64
	mu        sync.Mutex // keeps reports in order
}

const mostTeamsInATile = 192

// member is a query's place in a team.
type member struct{ query, class, home int32 }

func (b *batch) run(ctx context.Context, answer func(query int) *[]simlearn.Neighbor) error {
	members := make([]member, b.count)
	for i := range members {
		members[i] = member{query: int32(i), class: int32(b.classOf[i]), home: none}
	}
	if b.index.balls != nil {
		if err := b.findHomes(ctx, members); err != nil {
			return err
		}
	}
	rosters := formTeams(members)
	if len(rosters) < parallel.Workers() && b.index.sharesOneQuery() || len(rosters) == 1 {
		return b.runInTurn(ctx, rosters, answer)
	}
	// Each span stays in the cache while all the teams of a tile pass over it.
	// Without pruning a tile need not be local, and a larger one reads the corpus fewer times.
	mostTeams := 48
	if b.index.spans() == 1 {
		mostTeams = 4 // the whole corpus stays in the cache anyway
	} else if b.index.balls == nil {
		mostTeams = mostTeamsInATile
	}
	tiles := parallel.Workers() * ((len(rosters)-1)/(parallel.Workers()*mostTeams) + 1)
	return parallel.For(ctx, tiles, func(tile int) error {
		return b.runTile(ctx, rosters[tile*len(rosters)/tiles:(tile+1)*len(rosters)/tiles], answer)
	})
}

// formTeams sorts the members by class and home, and cuts them into teams of one class.
func formTeams(members []member) (rosters [][]member) {
	slices.SortFunc(members, func(a, b member) int {
		return cmp.Compare(int64(a.class)<<32+int64(a.home), int64(b.class)<<32+int64(b.home))
	})
	for len(members) > 0 {
		size := 1
		for size < min(wideLanes, len(members)) && members[size].class == members[0].class {
			size++
		}
		rosters, members = append(rosters, members[:size]), members[size:]
	}
	return rosters
}

func (b *batch) findHomes(ctx context.Context, members []member) error {
	inOwnLeaf := b.self && (b.scope == simlearn.AllRows || b.scope == simlearn.SameClass && slices.Equal(b.classOf, b.index.classOf))
	if inOwnLeaf {
		for i := range members {
			members[i].home = b.index.leafOf[i]
		}
		return nil
	}
	rosters := formTeams(members)
	return parallel.Ranges(ctx, len(rosters), 64, func(from, to int) error {
		for _, roster := range rosters[from:to] {
			t := b.assemble(roster)
			homes := t.findHomes()
			for i := range roster {
				roster[i].home = int32(homes[i])
			}
			b.spare.Put(t)
		}
		return nil
	})
}

// assemble returns a team that is aimed at its queries and has scanned their homes.
func (b *batch) assemble(roster []member) *team {
	t := b.spare.Get().(*team)
	t.reset(len(roster), b.scope, int(roster[0].class))
	for i, m := range roster {
		l := &t.lanes[i]
		l.query.SetRow(b.rows, int(m.query), b.a, b.projected)
		l.self, l.shunned = none, none
		if b.self {
			l.self = int(m.query)
		}
		t.aim(i, b.k, math.Inf(-1))
	}
	for _, m := range roster {
		t.visitHome(int(m.home))
	}
	return t
}

func (b *batch) disband(t *team, roster []member, answer func(int) *[]simlearn.Neighbor) {
	for i, m := range roster {
		list := answer(int(m.query))
		*list = t.ranked(i, *list)
	}
	b.done.Add(int64(len(roster)))
	b.spare.Put(t)
}

func (b *batch) report(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	simlearn.Report(ctx, simlearn.Progress{Task: "searching", Done: int(b.done.Load()), Total: b.total})
}

// runInTurn is parallel within each query, for when there are too few to go round.
func (b *batch) runInTurn(ctx context.Context, rosters [][]member, answer func(int) *[]simlearn.Neighbor) error {
	for _, roster := range rosters {
		t := b.assemble(roster)
		if err := cmp.Or(ctx.Err(), t.sweepAll(ctx)); err != nil {
			return err
		}
		b.disband(t, roster, answer)
	}
	b.report(ctx)
	return nil
}

func (b *batch) runTile(ctx context.Context, rosters [][]member, answer func(int) *[]simlearn.Neighbor) error {
	if len(rosters) == 0 {
		return nil
	}
	teams := make([]*team, len(rosters))
	for i, roster := range rosters {
		teams[i] = b.assemble(roster)
	}
	spans, regions := b.index.spans(), b.index.regions()
	near := make([]nearGroups, len(teams)*regions)
	start := max(0, int(rosters[len(rosters)/2][0].home)) / b.index.spanLeaves
	for turn := range spans {
		if err := ctx.Err(); err != nil {
			return err
		}
		// Outward from the tile's own span, where its neighbours most likely are.
		offset := (turn + 1) / 2
		if turn%2 == 0 {
			offset = spans - offset
		}
		for i, t := range teams {
			t.sweepNear((start+offset)%spans, near[i*regions:])
		}
	}
	for i, t := range teams {
		b.disband(t, rosters[i], answer)
	}
	b.report(ctx)
	return nil
}
