package eval

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	"github.com/goodsim/goodsim/simlearn/fit"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/metric"
	"github.com/goodsim/goodsim/simlearn/retrieval"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// savedSample is a file, with rows that suit it.
type savedSample struct {
	name    string
	content []byte
	rows    *dataset.Data
}

func startAdaptive() *sila.AdaptiveRun { return Must(sila.Adaptive().Start(sampleSplit())) }

func startOnTheKit() *fit.Run { return Must(metric.ITML().Start(sampleSplit())) }

// savedSamples has every form of file. The kept finds of FuzzLoad name them by their places, so new ones go last.
func savedSamples(ctx context.Context) (samples []savedSample) {
	rows := sampleSplit().Test
	for _, name := range []string{"jsl.model", "jsl.run", "knn.model", "sila.model", "sila.run", "curve.result", "comparison.result", "search.result"} {
		samples = append(samples, savedSample{name, Must(os.ReadFile("testdata/v1/" + name)), rows})
	}
	adaptive := startAdaptive()
	Must(0, adaptive.Advance(ctx, 3))
	samples = append(samples, savedSample{"sila-adaptive.run", Must(adaptive.MarshalBinary()), rows})
	for _, learner := range everySavedForm() {
		samples = append(samples, savedSample{learner.Name(), saved(Must(learner.Fit(ctx, rows))), rows})
	}
	ofKinds := samplesOfKinds()
	for _, name := range slices.Sorted(maps.Keys(ofKinds)) {
		samples = append(samples, savedSample{name, Must(os.ReadFile(pathOfKind(name) + ".model")), Must(ofKinds[name].Rows([]int{0, 1, 2}))})
	}
	onTheKit := startOnTheKit()
	Must(0, onTheKit.Advance(ctx, 2))
	return append(samples, savedSample{"itml.run", Must(onTheKit.MarshalBinary()), rows})
}

// use opens a file and works with what it holds. It returns why the file would not open.
func (s savedSample) use(ctx context.Context, content []byte) error {
	switch kind := archive.Open(content).Kind(); {
	case strings.HasSuffix(kind, "result"):
		return useResult(kind, content)
	case strings.HasSuffix(kind, "run"):
		return useRun(ctx, kind, content)
	}
	model, err := readModel(content)
	if err != nil {
		return err
	}
	_, _ = model.Predict(ctx, s.rows)
	_, _ = Predict(ctx, model, s.rows)
	_, _ = retrieval.Embed(ctx, model, s.rows)
	if similarity, err := retrieval.Similarity(model); err == nil {
		_, _ = similarity.Similarities(ctx, s.rows, s.rows)
	}
	if m, hasMatrix := model.(simlearn.MatrixModel); hasMatrix {
		m.A()
	}
	return nil
}

func useResult(kind string, content []byte) error {
	switch kind {
	case comparisonKind:
		return new(Comparison).UnmarshalBinary(content)
	case searchKind:
		return new(Search).UnmarshalBinary(content)
	}
	var results Results
	err := results.UnmarshalBinary(content)
	for _, score := range results.Scores {
		score.Confusion()
	}
	return err
}

func useRun(ctx context.Context, kind string, content []byte) error {
	joint, online := sampleRuns()
	switch kind {
	case "jsl run":
		return resume(ctx, joint, content, 4)
	case "sila run":
		return resume(ctx, online, content, 20, simlearn.End)
	case "kit run":
		return resume(ctx, startOnTheKit(), content, 1, 3)
	}
	return resume(ctx, startAdaptive(), content, 2, 5)
}

func resume[S any](ctx context.Context, run simlearn.Run[S], content []byte, steps ...int) error {
	if err := run.UnmarshalBinary(content); err != nil {
		return err
	}
	for _, step := range steps {
		_, _ = run.At(ctx, step)
	}
	return nil
}

// withEntry edits the entry with that number, which wraps around.
func (s savedSample) withEntry(number int, edit func(entry []byte) []byte) []byte {
	names := s.entryNames()
	return rezipped(s.content, func(name string, entry []byte) []byte {
		if name == names[number%len(names)] {
			return edit(entry)
		}
		return entry
	})
}

func (s savedSample) entryNames() (names []string) {
	rezipped(s.content, func(name string, entry []byte) []byte {
		names = append(names, name)
		return entry
	})
	return names
}

// variations returns copies of a JSON value that are each wrong in one place. Of a list, only the first item is varied.
func variations(value any) (all []any) {
	switch v := value.(type) {
	case bool:
		return []any{!v}
	case float64:
		return []any{0, -1, v + 1, 1 << 62}
	case string:
		return []any{""}
	case []any:
		if len(v) == 0 {
			return nil
		}
		all = []any{nil, v[1:], append(slices.Clone(v), v[0])}
		for _, first := range variations(v[0]) {
			all = append(all, append([]any{first}, v[1:]...))
		}
	case map[string]any:
		all = []any{nil}
		for _, key := range slices.Sorted(maps.Keys(v)) {
			for _, field := range variations(v[key]) {
				changed := maps.Clone(v)
				changed[key] = field
				all = append(all, changed)
			}
		}
	}
	return all
}

func TestDamageBehindASoundChecksumNeverPanics(t *testing.T) {
	for _, s := range savedSamples(t.Context()) {
		try := func(what string, content []byte) error {
			defer func() {
				if cause := recover(); cause != nil {
					t.Errorf("%s with %s: %v", s.name, what, cause)
				}
			}()
			return s.use(t.Context(), content)
		}
		Must(0, try("no damage", s.content))
		for number, name := range s.entryNames() {
			what := fmt.Sprintf("an empty %s", name)
			if try(what, s.withEntry(number, func([]byte) []byte { return nil })) == nil {
				t.Errorf("%s opens with %s", s.name, what)
			}
		}
		var meta any
		Must(0, json.Unmarshal(archive.Open(s.content).Bytes("meta.json"), &meta))
		all := variations(meta)
		for _, varied := range all[:Cases(uint64(len(all)))] {
			text := Must(json.Marshal(varied))
			_ = try(string(text), s.withEntry(0, func([]byte) []byte { return text }))
		}
	}
}

// FuzzLoad overwrites part of one entry. Whatever then loads must be usable without a panic.
func FuzzLoad(f *testing.F) {
	samples := savedSamples(f.Context())
	for i := range samples {
		f.Add(uint8(i), uint8(1), uint16(128), []byte{1})
		f.Add(uint8(i), uint8(0), uint16(300), []byte("9"))
	}
	f.Fuzz(func(t *testing.T, sample, target uint8, offset uint16, patch []byte) {
		s := samples[int(sample)%len(samples)]
		_ = s.use(t.Context(), s.withEntry(int(target), func(entry []byte) []byte {
			copy(entry[int(offset)%len(entry):], patch)
			return entry
		}))
	})
}
