//go:build cuda

package cudaops

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/search"
)

var errMismatch = errors.New("the results differ")

// examine checks the card against the CPU, and then measures the rates of both. It fills in the record.
func (g gpu) examine(r *record) error {
	numbers := newSource()
	for _, j := range numbers.awkwardJobs() {
		if _, err := g.race(j, 1); err != nil {
			return r.blame(j, err)
		}
	}
	r.CPU, r.GPU = rates{}, rates{}
	for _, p := range probes() {
		j, seconds, err := g.grow(p, numbers)
		if err != nil {
			return r.blame(j, err)
		}
		for i, known := range []rates{r.CPU, r.GPU} {
			// What the earlier units leave unexplained is this one's. The floor keeps noise from making it free.
			own := max(seconds[i]-known.seconds(j.load), seconds[i]/10)
			known[p.unit] = own / j.load[p.unit]
		}
	}
	return nil
}

// blame records a mismatch. Any other error may pass, so it leaves no record.
func (r *record) blame(j job, err error) error {
	if errors.Is(err, errMismatch) {
		r.Mismatch = j.name
		return nil
	}
	return fmt.Errorf("checking it on %s: %w", j.name, err)
}

// grow enlarges a probe's job until it takes long enough to time, so that all end in a few seconds on any machine.
func (g gpu) grow(p probe, numbers *source) (j job, seconds [2]float64, err error) {
	const longEnough = 0.015
	for size := p.least; ; size *= 4 {
		j = p.job(numbers, size)
		seconds, err = g.race(j, 2)
		if err != nil || size >= p.most || max(seconds[0], seconds[1]) >= longEnough {
			return j, seconds, err
		}
	}
}

// race runs a job on the CPU and on the GPU, and returns the best time of each.
func (g gpu) race(j job, times int) (seconds [2]float64, err error) {
	var results [2]any
	for i, backend := range []simlearn.Backend{search.CPU(), g} {
		results[i], seconds[i], err = j.time(context.Background(), backend, times)
		if err != nil {
			return seconds, err
		}
	}
	if !areEqual(results[0], results[1]) {
		return seconds, errMismatch
	}
	return seconds, nil
}

func (j job) time(ctx context.Context, backend simlearn.Backend, times int) (result any, best float64, err error) {
	var index simlearn.Index
	if j.corpus.Rows != nil {
		index, err = backend.Index(ctx, j.corpus)
		if err != nil {
			return nil, 0, err
		}
		defer func() { err = errors.Join(err, index.Close()) }()
	}
	best = math.Inf(1)
	for ; times > 0 && err == nil; times-- {
		began := time.Now()
		result, err = j.run(ctx, backend, index)
		best = min(best, time.Since(began).Seconds())
	}
	return result, best, err
}

// areEqual spares a large matrix the cost of reflection.
func areEqual(a, b any) bool {
	if numbers, isMatrix := a.([]float64); isMatrix {
		return slices.Equal(numbers, b.([]float64))
	}
	return reflect.DeepEqual(a, b)
}
