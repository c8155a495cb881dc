package eval

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// The files in testdata/v1 were saved in format version 1, from these settings and
// this split. Every later version must open them, so they are never rewritten.

func sampleSplit() *dataset.Split {
	return Must(Must(dataset.Load("iris")).Split(dataset.Plan{Test: 0.1, Labels: 8, Seed: 1}))
}

func sampleRuns() (*jsl.Run, *sila.Run) {
	cached := sila.Paper()
	cached.Epochs, cached.Cached, cached.Shuffle = 3, 5, true
	split := sampleSplit()
	return Must(jsl.Paper15().Start(split)), Must(cached.Start(split))
}

func TestVersion1ModelsOpen(t *testing.T) {
	for name, want := range map[string]string{"jsl": "eteteteteterererererirerirerir", "sila": "eteteteteteteteteteterereretet", "knn": "eteteteteterererererireriririr"} {
		got := ""
		for _, label := range Must(Must(LoadModel("testdata/v1/"+name+".model")).Predict(t.Context(), sampleSplit().Test)) {
			got += label[1:3]
		}
		if got != want {
			t.Errorf("%s predicts %s, want %s", name, got, want)
		}
	}
}

func TestVersion1RunsOpenAndContinue(t *testing.T) {
	joint, online := sampleRuns()
	Must(0, simlearn.Load("testdata/v1/jsl.run", joint))
	Must(0, simlearn.Load("testdata/v1/sila.run", online))
	got := fmt.Sprintf("%d %d ", joint.Steps(), online.Steps())
	last := Must(online.At(t.Context(), simlearn.End))
	got += fmt.Sprintf("%.5f %.5f %d %.5f", Must(joint.At(t.Context(), 2)).Objective, Must(joint.At(t.Context(), 3)).Objective, last.Updates, last.Sum.At(0, 1))
	if want := "2 30 6.62440 6.23902 27 2.57847"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestVersion1RunsGoOnUnderARaisedLimit(t *testing.T) {
	longer := sila.Paper()
	longer.Epochs, longer.Cached, longer.Shuffle = 5, 5, true
	loaded, unbroken := Must(longer.Start(sampleSplit())), Must(longer.Start(sampleSplit()))
	Must(0, simlearn.Load("testdata/v1/sila.run", loaded))
	got, want := Must(loaded.At(t.Context(), simlearn.End)), Must(unbroken.At(t.Context(), simlearn.End))
	if got.Epochs != 5 || !mat.EqualApprox(got.Sum, want.Sum, 1e-12) {
		t.Errorf("it ends after %v epochs, or with another matrix", got.Epochs)
	}
	joint, other := jsl.Paper15(), sampleSplit()
	joint.MaxRounds++
	Must(0, simlearn.Load("testdata/v1/jsl.run", Must(joint.Start(sampleSplit()))))
	other.Test = nil
	WantErrors(t, map[string]error{"the test rows differ": simlearn.Load("testdata/v1/jsl.run", Must(joint.Start(other)))})
}

// rezipped returns a file with its entries edited and their checksums made good.
func rezipped(content []byte, edit func(name string, entry []byte) []byte) []byte {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, file := range Must(zip.NewReader(bytes.NewReader(content), int64(len(content)))).File {
		Must(Must(w.CreateHeader(&zip.FileHeader{Name: file.Name})).Write(edit(file.Name, Must(io.ReadAll(Must(file.Open()))))))
	}
	Must(0, w.Close())
	return out.Bytes()
}

func loadContent(t *testing.T, content []byte) (simlearn.Model, error) {
	path := filepath.Join(t.TempDir(), "m")
	Must(0, os.WriteFile(path, content, 0o644))
	return LoadModel(path)
}

func TestDamagedAndNewerFilesAreRefused(t *testing.T) {
	good := Must(os.ReadFile("testdata/v1/sila.model"))
	replaced := func(old, with string) error {
		return ErrorOf(loadContent(t, rezipped(good, func(_ string, entry []byte) []byte { return bytes.Replace(entry, []byte(old), []byte(with), 1) })))
	}
	flipped := bytes.Clone(good)
	flipped[len(good)/2] ^= 1
	WantErrors(t, map[string]error{
		"cut short":           ErrorOf(loadContent(t, good[:len(good)-1])),
		"fails its checksum":  ErrorOf(loadContent(t, flipped)),
		"upgrade goodsim":     replaced(`"version":1`, `"version":999`),
		"has the wrong shape": replaced("(24, 4)", "(99, 4)"),
		"scaling disagree":    replaced(`"center":[`, `"center":[0,`),
		"out of range":        replaced(`,"virginica"`, ""),
		"k is 0":              replaced(`"k":1`, `"k":0`),
	})
}

func TestEveryTruncationAndFlipIsRefusedOrHarmless(t *testing.T) {
	good, test := Must(os.ReadFile("testdata/v1/jsl.model")), sampleSplit().Test
	var model jsl.Model
	Must(0, model.UnmarshalBinary(good))
	want := Must(model.Scores(test))
	for at := range good {
		if err := model.UnmarshalBinary(good[:at]); !errors.Is(err, simlearn.ErrDamaged) {
			t.Fatalf("cut to %d bytes: %v", at, err)
		}
		flipped := bytes.Clone(good)
		flipped[at] ^= 1 << (at % 8)
		// Some bytes of a zip, such as dates, mean nothing here.
		if err := model.UnmarshalBinary(flipped); err != nil && !errors.Is(err, simlearn.ErrDamaged) || !mat.Equal(Must(model.Scores(test)), want) {
			t.Fatalf("with byte %d flipped: %v", at, err)
		}
	}
}
