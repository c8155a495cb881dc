//go:build cuda && timings

package cudaops

import (
	"context"
	goflag "flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing"
	"time"

	"gonum.org/v1/gonum/mat"
	"gorgonia.org/cu"

	"github.com/goodsim/goodsim/internal/offload"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/dataset/fashion"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/sila"
)

var chosenTimings = goflag.String("timings", "", "time only the `parts` that match: letter, waveform, fashion, large, search, product")

// TestMain makes this the program that cudaops/hardware builds: the tests, and then the timings.
// With -test.short the timings are of tiny sizes, and only show that the program works.
func TestMain(m *testing.M) {
	if os.Getenv("IS_CHILD") != "" {
		os.Exit(m.Run())
	}
	began := time.Now()
	trusted, err := theGPU()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
	fmt.Printf("%s opened in %.2f s; %s.\n", trusted.Name(), time.Since(began).Seconds(), trusted.(gpu).Checks())
	if status := m.Run(); status != 0 {
		os.Exit(status)
	}
	t := timer{shrink: 1}
	if testing.Short() {
		t.shrink = 200
	}
	fmt.Printf("\nBeside %s. Each is the best of 3, unless it takes over 3 s.\n\n", search.CPU().Name())
	fmt.Printf("| work | GPU | auto | CPU, %d threads | CPU, one thread |\n| --- | --- | --- | --- | --- |\n", runtime.GOMAXPROCS(0))
	for _, part := range []struct {
		name string
		time func()
	}{
		{"letter", func() { t.narrowEpoch("Letter", must(dataset.Load("letter")), " The mark is 30.") }},
		{"waveform", func() { t.narrowEpoch("Waveform", must(dataset.Waveform(5000, 1)), "") }},
		{"fashion", t.fashion}, {"large", t.large}, {"search", t.search}, {"product", t.product},
	} {
		if regexp.MustCompile(*chosenTimings).MatchString(part.name) {
			part.time()
		}
	}
	fmt.Print("\n", t.marks)
}

type timer struct {
	shrink int
	marks  string
}

func best(work func()) float64 {
	seconds := math.Inf(1)
	for try := 0; try == 0 || try < 3 && seconds < 3; try++ {
		began := time.Now()
		work()
		seconds = min(seconds, time.Since(began).Seconds())
	}
	return seconds
}

func mustAgree(agree bool, work string) {
	if !agree {
		fmt.Fprintln(os.Stderr, "the results differ on", work)
		os.Exit(1)
	}
}

// compare prints a row. prepare does what is not timed, and returns the work. One thread is left out where it would take minutes.
func compare(name string, alsoOneThread bool, prepare func(context.Context) func() any) (onGPU, oneThread float64) {
	var first any
	measure := func(backend simlearn.Backend) float64 {
		work, result := prepare(search.WithBackend(context.Background(), backend)), any(nil)
		seconds := best(func() { result = work() })
		if first == nil {
			first = result
		}
		mustAgree(areEqual(result, first), name)
		fmt.Printf(" %.3g s |", seconds)
		return seconds
	}
	fmt.Printf("| %s |", name)
	onGPU = measure(usual())
	theChooser.gpuWorth(math.Inf(1)) // the driver has started, as for the other columns
	measure(theChooser)
	measure(search.CPU())
	if alsoOneThread {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
		oneThread = measure(search.CPU())
	} else {
		fmt.Print("  |")
	}
	fmt.Println()
	return onGPU, oneThread
}

func (t *timer) firstRows(data *dataset.Data, rows int) *dataset.Data {
	rows /= t.shrink
	return must(dataset.New(block(data.X, span{0, rows}, span{0, len(data.Features)}), data.Y[:rows]))
}

func compareFits(name string, settings sila.Settings, train *dataset.Data) (onGPU, oneThread float64) {
	name = fmt.Sprintf("a `%s` fit, %s %d × %d", settings.Name(), name, len(train.Y), len(train.Features))
	return compare(name, true, func(ctx context.Context) func() any {
		return func() any { return flat(dense(must(settings.Fit(ctx, train)).(*sila.Model).A())) }
	})
}

func (t *timer) narrowEpoch(name string, data *dataset.Data, mark string) {
	ctx, train := context.Background(), t.firstRows(data, len(data.Y)*4/5)
	onGPU, _ := compareFits(name, sila.Paper(), train)
	var updates int
	scheme := best(func() { withRanker(ctx, train.X, func(r ranker) { updates = r.epoch(train) }) })
	mustAgree(updates == must(sila.Paper().Fit(ctx, train)).(*sila.Model).Updates(), "the paper's scheme")
	t.marks += fmt.Sprintf("On %s the paper's scheme took %.3g s, which is %.1f times as long.%s\n", name, scheme, scheme/onGPU, mark)
}

func (t *timer) fashion() {
	train := t.firstRows(must(fashion.Train()), 5000)
	compareFits("Fashion", sila.Paper(), train)
	if !testing.Short() {
		compareFits("Fashion", sila.Default(), train)
	}
}

// wholeFashion returns Fashion-MNIST's 60,000 rows if the machine has them, and otherwise the sample in twelve shifts.
func wholeFashion() (name string, data *dataset.Data) {
	for _, folder := range []string{os.Getenv("GOODSIM_DATA"), "/usr/share/datasets/fashion-mnist"} {
		file := filepath.Join(folder, "train-images-idx3-ubyte.gz")
		if _, err := os.Stat(file); err == nil {
			return "Fashion", must(dataset.ReadFile(file, dataset.Options{}))
		}
	}
	sample := must(fashion.Train())
	x, classes := mat.NewDense(60000, 784, nil), make([]int, 60000)
	for row := range classes {
		right, down := row/5000%4, row/5000/4
		copy(x.RawRowView(row)[28*down+right:], sample.X.RawRowView(row%5000))
		classes[row] = sample.Y[row%5000]
	}
	return "Fashion-5k in twelve shifts", must(dataset.New(x, classes))
}

func (t *timer) large() {
	name, data := wholeFashion()
	train := t.firstRows(data, 60000/min(t.shrink, 5))
	onGPU, oneThread := compareFits(name, sila.Paper(), train)
	t.marks += fmt.Sprintf("On %d rows one CPU thread took %.1f times as long. The mark is 10.\n", len(train.Y), oneThread/onGPU)
	compare("each of those rows' 10 nearest, with the index", false, func(ctx context.Context) func() any {
		return func() any {
			index := must(search.BackendOf(ctx).Index(ctx, simlearn.Corpus{Rows: train.X, Measure: simlearn.Euclidean}))
			defer func() { must(0, index.Close()) }()
			return must(index.Search(ctx, simlearn.Query{K: 10}))
		}
	})
	if !testing.Short() {
		compare("their PCA to 64", true, func(ctx context.Context) func() any {
			return func() any { return flat(must(must(dataset.FitPCA(ctx, train, 64)).Apply(ctx, train.X)).X) }
		})
	}
}

func (t *timer) search() {
	const features = 128
	corpus := simlearn.Corpus{Rows: gaussian(1, 1_000_000/t.shrink, features), Measure: simlearn.Cosine}
	rows, indexes := corpus.Rows.RawMatrix().Rows, map[string]simlearn.Index{}
	for _, count := range []int{1, 10_000 / t.shrink} {
		query := simlearn.Query{Rows: gaussian(2, count, features), K: 10}
		name := fmt.Sprintf("top-10 for %d, in a resident %d × %d", count, rows, features)
		onGPU, _ := compare(name, count == 1, func(ctx context.Context) func() any {
			backend := search.BackendOf(ctx)
			if indexes[backend.Name()] == nil {
				indexes[backend.Name()] = must(backend.Index(ctx, corpus))
			}
			return func() any { return must(indexes[backend.Name()].Search(ctx, query)) }
		})
		if count > 1 {
			roofline := 2 * float64(rows*features*count) / peakFlops()
			t.marks += fmt.Sprintf("The batch search took %.2f times its roofline of %.3g s, at a float32 peak of %.3g TFLOP/s. The mark is 2.\n",
				onGPU/roofline, roofline, peakFlops()/1e12)
		}
	}
	for _, index := range indexes {
		must(0, index.Close())
	}
}

func (t *timer) product() {
	side := max(256, 4000/t.shrink)
	a, b := gaussian(1, side, side), gaussian(2, side, side)
	compare(fmt.Sprintf("a float64 product, %d × %d, with its copies", side, side), true, func(ctx context.Context) func() any {
		p := offload.Product{Dst: mat.NewDense(side, side, nil), A: a, B: b}
		return func() any {
			if !must(offload.Offer(ctx, p)) {
				must(search.CPU().(offload.Multiplier).Multiply(ctx, p))
			}
			return flat(p.Dst)
		}
	})
}

// peakFlops counts two operations for each float32 core and cycle.
func peakFlops() float64 {
	attribute := func(which cu.DeviceAttribute) int { return must(usual().handle.Attribute(which)) }
	cores := 128
	if major, minor := attribute(cu.ComputeCapabilityMajor), attribute(cu.ComputeCapabilityMinor); major == 7 || (major == 6 || major == 8) && minor == 0 {
		cores = 64
	}
	return 2 * float64(cores*attribute(cu.MultiprocessorCount)) * 1e3 * float64(attribute(cu.ClockRate))
}
