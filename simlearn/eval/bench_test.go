package eval

import (
	"testing"

	"github.com/goodsim/goodsim/simlearn/dataset"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

func BenchmarkTunedCurve(b *testing.B) {
	data := Must(dataset.Load("ionosphere"))
	for b.Loop() {
		Must(Curve(b.Context(), data, Labels(5, 10, 20), Tuned(jsl.Default())))
	}
}

func BenchmarkJSLOnWaveform(b *testing.B) {
	data := Must(dataset.Waveform(5000, 1))
	for b.Loop() {
		Must(jsl.Default().Fit(b.Context(), data))
	}
}

func BenchmarkSiLAOnLetter(b *testing.B) {
	split := Must(Must(dataset.Load("letter")).Split(dataset.FirstRows(0.8)))
	for b.Loop() {
		Must(sila.Default().Fit(b.Context(), split.Train))
	}
}

func BenchmarkTunedPaperCurve(b *testing.B) {
	data := Must(dataset.Load("ionosphere"))
	for b.Loop() {
		Must(Curve(b.Context(), data, Labels(5, 10, 20), Tuned(jsl.Paper15())))
	}
}
