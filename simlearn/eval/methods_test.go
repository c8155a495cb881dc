package eval

import (
	"encoding"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"testing"
	"time"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// Every method in the table meets every check, so a new method needs no line here. Package fittest has those that suit any learner.
func TestEveryMethod(t *testing.T) {
	for _, c := range []struct {
		name  string
		check func(*testing.T, simlearn.Learner)
	}{
		{"awkward rows and columns", learnsFromAwkwardData},
		{"constant column", ignoresAConstantColumn},
		{"zero row", givesAZeroRowNoCosine},
		{"tiny classes with odd names", learnsFromTinyClasses},
		{"class smaller than k", notesAClassSmallerThanK},
		{"asymmetric A", putsTheQueryOnTheLeft},
		{"ties", breaksTiesWhateverTheNamesAndBackend},
		{"unusable data", refusesWhatItCannotUse},
		{"invalid settings", namesAnInvalidSetting},
		{"many rows", makesNoMatrixOfAllPairs},
		{"many features", keepsToTheMatrixLimit},
		{"grid", isPlainDataWithAGridThatWorks},
	} {
		for _, learner := range tablePresets() {
			t.Run(c.name+"/"+learner.Name(), func(t *testing.T) {
				defer func() { // so that one method's failure hides no other's
					if cause := recover(); cause != nil {
						t.Errorf("%v\n%s", cause, debug.Stack())
					}
				}()
				c.check(t, learner)
			})
		}
	}
}

// having changes a setting if the learner has it.
func having(learner simlearn.Learner, setting string, value any) simlearn.Learner {
	if _, found := settingOf(learner, setting); found {
		return Must(Set(learner, setting, value))
	}
	return learner
}

// brief cuts a fit short, for checks that do not look at how well it learns.
func brief(learner simlearn.Learner) simlearn.Learner {
	for _, setting := range []string{"max_rounds", "epochs", "batches"} {
		learner = having(learner, setting, 1)
	}
	learner = having(learner, "max_candidates", 4) // one of each kind
	return learner
}

func saved(modelOrRun any) []byte {
	return Must(modelOrRun.(encoding.BinaryMarshaler).MarshalBinary())
}

func namesAnInvalidSetting(t *testing.T, learner simlearn.Learner) {
	for _, setting := range Settings(learner) {
		var invalid []any
		switch value := reflect.ValueOf(setting.Value); {
		case setting.Name == "k":
			invalid = []any{0, -1}
		case setting.Name == "gamma" && learner.Name() != "gcosla": // whose margin may be 0
			invalid = []any{0, -1, math.NaN(), math.Inf(1)}
		case value.CanFloat():
			invalid = []any{-1, math.NaN(), math.Inf(1)}
		case value.CanInt():
			invalid = []any{-1}
		case value.Kind() == reflect.String && setting.Name != "label":
			invalid = []any{"nonsense"}
		}
		for _, value := range invalid {
			if _, err := Must(Set(learner, setting.Name, value)).Fit(t.Context(), twoBlobs(10, 2)); err == nil || !strings.Contains(err.Error(), setting.Name) {
				t.Errorf("%s=%v gives the error %v", setting.Name, value, err)
			}
		}
	}
}

// peakBytes returns the most memory that a collection found in use while work ran.
func peakBytes(work func()) (peak int) {
	defer debug.SetGCPercent(debug.SetGCPercent(100))
	runtime.GC()
	done, watched := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(watched)
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		for last := false; !last; {
			select {
			case <-done:
				last = true
			case <-time.After(time.Millisecond):
			}
			metrics.Read(live)
			peak = max(peak, int(live[0].Value.Uint64()))
		}
	}()
	work()
	close(done)
	<-watched
	return peak
}

func TestPeakBytesSeesAMatrix(t *testing.T) {
	if peak := peakBytes(func() {
		matrix := make([]float32, 4000*4000)
		runtime.GC()
		runtime.KeepAlive(matrix)
	}); peak < 4*4000*4000 {
		t.Errorf("saw %d bytes", peak)
	}
}

func makesNoMatrixOfAllPairs(t *testing.T, learner simlearn.Learner) {
	// A collection also counts what is allocated while it runs, so the rows are enough for the bound to be twice any method's need.
	cases := []struct{ rows, labels int }{{65000, 5}, {6000, 0}}
	if testing.Short() {
		cases = []struct{ rows, labels int }{{4000, 5}}
	}
	for _, c := range cases {
		train := Must(twoBlobs(c.rows, 2).Split(dataset.Plan{Labels: c.labels})).Train
		peak := peakBytes(func() { Must(Must(brief(learner).Fit(t.Context(), train)).Predict(t.Context(), train)) })
		if peak > min(3*c.rows*c.rows, 1<<29) { // even in float32, all pairs would take more
			t.Errorf("%d rows took %d MB", c.rows, peak>>20)
		}
	}
}

func keepsToTheMatrixLimit(t *testing.T, learner simlearn.Learner) {
	const features = 3000
	train := twoBlobs(6, features)
	train.Limits.MatrixCells = 1e6
	var err error
	peak := peakBytes(func() { _, err = brief(learner).Fit(t.Context(), train) })
	if peak > 4*features*features || err != nil && !strings.Contains(err.Error(), "matrix_cells") {
		t.Errorf("it took %d MB, with the error %v", peak>>20, err)
	}
}

func isPlainDataWithAGridThatWorks(t *testing.T, learner simlearn.Learner) {
	if _, isPlain := specOf(Tuned(learner)); !isPlain || !reflect.DeepEqual(Must(Method(learner.Name())), learner) {
		t.Error("it cannot be rebuilt from its name and settings")
	}
	if score := Must(Curve(t.Context(), twoBlobs(40, 3), repeated(Labels(4), 1), Tuned(learner))).Scores[0]; score.Accuracy < 0.8 {
		t.Errorf("got %+v", score)
	}
}

func TestAnEmptyModelOfEachKindSaysSo(t *testing.T) {
	for kind, model := range emptyModels() {
		if _, err := model.Predict(t.Context(), twoBlobs(4, 2)); !strings.Contains(fmt.Sprint(err), "the model is empty") {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func emptyModels() map[string]loadable {
	models := map[string]loadable{}
	for kind, empty := range registry.Models {
		models[kind] = empty().(loadable)
	}
	return models
}

type loadable interface {
	simlearn.Model
	encoding.BinaryUnmarshaler
}

func TestARunsFileIsNoModel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "run")
	Must(0, simlearn.Save(path, Must(sila.Default().Start(&dataset.Split{Train: twoBlobs(10, 2)}))))
	WantErrors(t, map[string]error{
		"which is no model": ErrorOf(LoadModel(path)),
		"run, not a jsl":    simlearn.Load(path, &jsl.Model{}),
	})
}
