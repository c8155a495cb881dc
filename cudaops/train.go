//go:build cuda

package cudaops

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/goodsim/goodsim/simlearn"
)

// packedLists is a list of rows for each position of a stretch.
type packedLists struct {
	starts, rows []int
	longest      int
}

func (p *packedLists) add(rows []int) {
	p.rows = append(p.rows, rows...)
	p.starts, p.longest = append(p.starts, len(p.rows)), max(p.longest, len(rows))
}

func (c *call) uploadLists(p packedLists) listsData {
	return listsData{starts: upload(c, p.starts...), rows: uploadInts(c, p.rows)}
}

// pack gives each position as many targets as it can have impostors.
func (x *index) pack(s simlearn.Stretch) (targets, candidates packedLists) {
	targets.starts, candidates.starts = []int{0}, []int{0}
	for _, row := range s.Rows {
		available := x.count - x.placesOf(x.classOf[row]).size()
		if s.Candidates != nil {
			available = len(s.Candidates[row])
			candidates.add(slices.Sorted(slices.Values(s.Candidates[row])))
		}
		targets.add(s.Targets[row][:min(available, len(s.Targets[row]))])
	}
	return targets, candidates
}

func (x *index) Train(ctx context.Context, s simlearn.Stretch) (log simlearn.Log, err error) {
	if err := x.checker.Stretch(s); err != nil || len(s.Rows) == 0 {
		return log, err
	}
	targets, candidates := x.pack(s)
	err = x.use(ctx, func(c *call) {
		t := x.newTrainer(c, s, targets, candidates)
		cursor := t.run()
		updated, impostors := read(c, make([]int32, cursor.updates), t.updated), read(c, make([]int32, len(targets.rows)), t.impostors)
		if c.err != nil {
			return
		}
		log.Visited = cursor.next
		for _, position := range updated {
			u := simlearn.Update{Position: int(position)}
			for _, row := range impostors[targets.starts[position]:targets.starts[position+1]] {
				u.Impostors = append(u.Impostors, int(row))
			}
			log.Updates = append(log.Updates, u)
		}
		if log.Visited < len(s.Rows) {
			c.fail(ctx.Err())
		}
	})
	return log, err
}

// A block lasts that many rounds, and so holds at most as many updates.
const (
	blockRounds  = 16
	largestBlock = blockRounds * largestBatch
)

// trainer takes a stretch through the rounds of kernels/train.cuh.
type trainer struct {
	*call
	trainingData
	x            *index
	onDevice     pointer
	projection   sumsData // of a block
	projecting   pointer  // that, on the device
	roundSeconds float64  // at worst

	batch, blockRows int
}

func (x *index) newTrainer(c *call, s simlearn.Stretch, targets, candidates packedLists) *trainer {
	entries, isDiagonal := entriesOf(s.A)
	isBlocked := !isDiagonal && len(entries) > c.smallMatrix
	classes := make([]span, len(s.Rows))
	for position, row := range s.Rows {
		classes[position] = x.placesOf(x.classOf[row])
	}
	d := trainingData{
		search: x.all, a: upload(c, entries...), form: formCode(s.Form), isBlocked: flag(isBlocked), rate: s.Rate,
		// No measure's denominator is under |x||y|, so each target and impostor adds at most twice the rate.
		size: math.Sqrt(floats.Dot(entries, entries) + 1e-300), growth: 4 * float64(targets.longest) * math.Abs(s.Rate),
		cursor: upload(c, cursorData{end: len(s.Rows)}), order: uploadInts(c, s.Rows), length: len(s.Rows), classes: upload(c, classes...),
		targets: c.uploadLists(targets), impostors: reserve[int32](c, len(targets.rows)), updated: reserve[int32](c, len(s.Rows)),
		listRoom: targets.longest + 1, lists: reserve[simlearn.Neighbor](c, 2*largestBatch*(targets.longest+1)),
		directions: reserve[float64](c, blockRounds*x.features),
	}
	t := &trainer{call: c, x: x, batch: 2 * groupSize, blockRows: largestBlock / 4}
	if s.Candidates != nil {
		d.candidates, t.roundSeconds = c.uploadLists(candidates), x.selectSeconds(candidates.longest)
	} else {
		d.search, t.roundSeconds = x.newSearch(c, largestBatch, span{0, x.count}), x.selectSeconds(x.count)
		d.queues = reserve[int32](c, largestBatch*d.search.tiles*tileGroups)
	}
	if isBlocked {
		rows := min(len(s.Rows), largestBlock)
		d.search.scoring.queries = sideData{values: reserve[float64](c, rows*x.features), projected: reserve[float64](c, rows*x.features)}
		t.projection, t.projecting = projection(d.search.scoring.queries, x.features, d.a), reserve[sumsData](c, 1)
	} else {
		d.search.scoring.queries.projected = reserve[float64](c, largestBatch*x.features)
	}
	t.trainingData, t.onDevice = d, upload(c, d)
	return t
}

// run queues rounds in bursts, and waits only between those, until the stretch is done or the context ends.
func (t *trainer) run() (cursor cursorData) {
	const longestBurst = 512
	rowsInRound := float64(t.batch)
	for t.err == nil && cursor.next < t.length && t.ctx.Err() == nil {
		left := t.length - cursor.next
		mostRounds := max(1, int(min(longestBurst, launchesBetweenWaits*t.launchSeconds/t.roundSeconds)))
		if mostRounds > blockRounds {
			mostRounds -= mostRounds % blockRounds
		}
		// A round past the end does nothing, and is cheaper than another wait.
		rounds := min(int(float64(left)/rowsInRound)+2, left, mostRounds)
		t.queueBurst(rounds, left)
		before := cursor
		cursor = read(t.call, []cursorData{cursor}, t.cursor)[0]
		visited := cursor.next - before.next
		rowsInRound = max(1, float64(visited)/float64(rounds))
		// Rows after a mistake are scored in vain, so a batch is about twice the gap between mistakes.
		t.batch = min(largestBatch, roundUp(max(1, 2*visited/(1+cursor.updates-before.updates)), groupSize))
		t.blockRows = min(largestBlock, roundUp(int(1.25*blockRounds*rowsInRound), tileSide))
	}
	return cursor
}

func (t *trainer) queueBurst(rounds, left int) {
	aimed := t.batch
	if t.isBlocked == 1 {
		aimed = min(left, t.blockRows)
		t.projection.rows = aimed
		write(t.call, t.projecting, []sumsData{t.projection})
	}
	for round := range rounds {
		if t.isBlocked == 1 && round%blockRounds == 0 {
			t.launchEach("applyUpdates", t.x.features*t.x.features, t.onDevice)
			t.launchEach("beginBlock", aimed*t.x.features, t.onDevice, aimed)
			t.launchSums("sumProducts", t.projection, t.projecting)
		}
		t.launchEach("aimBatch", aimed*lanes, t.onDevice, t.batch)
		if t.candidates.starts == 0 {
			t.x.boundFew(t.call, t.onDevice, t.search.tiles, t.batch, t.cursor+batchInCursor)
		}
		t.launch("judgeBatch", t.batch, blockThreads, t.onDevice)
	}
}
