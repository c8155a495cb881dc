// Package parallel spreads independent tasks over the cores.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

// Workers is the number of tasks that run at once.
func Workers() int { return runtime.GOMAXPROCS(0) }

// extraWorkers counts the cores in use beyond the callers' own. Loops inside loops then
// run in place while all cores are busy, since waking a thread costs more than a small task.
var extraWorkers atomic.Int64

// For runs task(0) to task(count−1), and starts no more once one fails or ctx
// ends. Of several errors it returns the lowest task's, whatever the timing.
func For(ctx context.Context, count int, task func(i int) error) error {
	if count != 1 {
		return share(ctx, count, task)
	}
	// Small fits ask for one task thousands of times, and sharing allocates.
	if err := ctx.Err(); err != nil {
		return err
	}
	return task(0)
}

func share(ctx context.Context, count int, task func(i int) error) error {
	var (
		next     atomic.Int64
		mu       sync.Mutex
		failure  error
		failedAt = count
	)
	work := func() {
		for i := int(next.Add(1)) - 1; i < count; i = int(next.Add(1)) - 1 {
			err := ctx.Err()
			if err == nil {
				err = task(i)
			}
			if err != nil {
				next.Store(int64(count))
				mu.Lock()
				if i < failedAt {
					failure, failedAt = err, i
				}
				mu.Unlock()
			}
		}
	}
	var helpers sync.WaitGroup
	for range min(count, Workers()) - 1 {
		if extraWorkers.Add(1) >= int64(Workers()) {
			extraWorkers.Add(-1)
			break
		}
		helpers.Go(func() {
			defer extraWorkers.Add(-1)
			work()
		})
	}
	work()
	extraWorkers.Add(-1) // a waiting caller's core is free for others
	helpers.Wait()
	extraWorkers.Add(1)
	return failure
}

// Ranges runs task on consecutive ranges [from, to) of at most size that cover [0, count).
func Ranges(ctx context.Context, count, size int, task func(from, to int) error) error {
	return For(ctx, (count+size-1)/size, func(i int) error { return task(i*size, min(count, (i+1)*size)) })
}

// Lines shares count lines of a length among the cores, in ranges that are large enough to be worth it.
func Lines(count, length int, work func(from, to int)) {
	size := max(64, 1<<19/max(1, length), count/Workers()/2)
	_ = Ranges(context.Background(), count, size, func(from, to int) error { // nothing here fails
		work(from, to)
		return nil
	})
}
