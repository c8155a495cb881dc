//go:build cuda

package cudaops

import (
	"slices"
	"unsafe"

	"github.com/goodsim/goodsim/simlearn"
)

// This file mirrors the constants and structs in kernels/, which explain them.

const (
	blockThreads = 256
	lanes        = 32
	tileSide     = 64
	tileSize     = 128
	tileDepth    = 8
	groupSize    = 8
	tileGroups   = tileSize / groupSize
	largestBatch = 32
	runSize      = 2048

	neighborBytes = 16
)

func measureCode(m simlearn.Measure) int {
	return slices.Index([]simlearn.Measure{
		simlearn.Cosine, simlearn.Dice, simlearn.Jaccard, simlearn.Euclidean, simlearn.Bilinear, simlearn.Mahalanobis, simlearn.Gaussian,
	}, m)
}

func formCode(f simlearn.Form) int {
	return slices.Index([]simlearn.Form{simlearn.Diagonal, simlearn.Symmetric, simlearn.Full}, f)
}

type sideData struct {
	count                      int
	values, projected, squares pointer
}

type scoringData struct {
	measure, features int
	queries, rows     sideData
}

type operandData struct {
	values       pointer
	down, across int
}

type sumsData struct {
	rows, columns, terms int
	x, y, u, v           operandData
	adds, upperOnly      int
	entries              pointer
}

type pointsData struct {
	rows, coordinates, marks, center pointer
	unit                             float64
}

type searchData struct {
	scoring              scoringData
	points               pointsData
	weights, bends, aims pointer
	firstTile, tiles     int
	bounds               pointer
}

const queryCountInSearch = pointer(unsafe.Offsetof(searchData{}.scoring) + unsafe.Offsetof(scoringData{}.queries))

type span struct{ from, to int }

func (s span) size() int { return s.to - s.from }

func (s span) holds(place int) bool { return s.from <= place && place < s.to }

type wishData struct {
	query, self    int
	among, shunned span
	queue          pointer
}

type listsData struct{ starts, rows pointer }

type cursorData struct {
	next, updates, _, end int
	_                     [2]int
	batch                 int
	_                     [largestBatch + 2]int32
}

const batchInCursor = pointer(unsafe.Offsetof(cursorData{}.batch))

type trainingData struct {
	search                                        searchData
	cursor, a                                     pointer
	form, isBlocked                               int
	rate, size, growth                            float64
	order                                         pointer
	length                                        int
	classes                                       pointer
	targets, candidates                           listsData
	listRoom                                      int
	lists, queues, impostors, updated, directions pointer
}
