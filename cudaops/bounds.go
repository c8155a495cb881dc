//go:build cuda

package cudaops

import "github.com/goodsim/goodsim/simlearn"

// tilesOf returns the tiles that hold some places.
func tilesOf(places span) span { return span{places.from / tileSize, divideUp(places.to, tileSize)} }

// weightColumns is how many columns of weights that many queries take. Jaccard has two for each.
func (x *index) weightColumns(queries int) int {
	if x.measure == simlearn.Jaccard {
		queries *= 2
	}
	return roundUp(queries, groupSize)
}

// newSearch reserves what it takes to bound the scores of that many queries, for the points in some places.
func (x *index) newSearch(c *call, queries int, among span) searchData {
	s, tiles := x.all, tilesOf(among)
	s.firstTile, s.tiles = tiles.from, tiles.size()
	s.weights = reserve[float32](c, roundUp(x.weightColumns(queries), tileSize)*x.depth())
	s.bends, s.aims = reserve[float32](c, queries), reserve[[2]float64](c, queries)
	s.bounds = reserve[float32](c, queries*s.tiles*tileGroups)
	return s
}

// boundFew queues the bounds of up to that many queries. The device has their true count.
func (x *index) boundFew(c *call, search pointer, tiles, queries int, count pointer) {
	const memoryBound = 4 // times as slow as the arithmetic
	groups := x.weightColumns(queries) / groupSize
	c.launchSliced("boundStrips", groups*tiles, memoryBound*groupSize*tileSize*float64(x.depth())*float32Term, search, groups, count)
}

func (x *index) boundMany(c *call, search pointer, tiles, queries int) {
	weightTiles := divideUp(x.weightColumns(queries), tileSize)
	c.launchSliced("boundTiles", weightTiles*tiles, tileSize*tileSize*float64(x.depth())*float32Term, search, weightTiles)
}

// selectSeconds is the longest that one block may take to choose among that many rows, which is when all tie.
func (x *index) selectSeconds(rows int) float64 {
	const termsBeside = 32 // the worth of a row's division and ranking
	terms := x.features
	if x.measure == simlearn.Jaccard {
		terms *= 2
	}
	return float64(max(rows, blockThreads)) * float64(terms+termsBeside) * float64Term
}
