package eval

import (
	"encoding"
	"fmt"
	"os"
	"strings"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// presets is the one table of methods. Each is known by its Name.
func presets() []simlearn.Learner {
	knn := baseline.KNN(3)
	knn.Label = "knn"
	return []simlearn.Learner{
		jsl.Default(), jsl.Paper15(), jsl.PaperAll(), jsl.BBS(),
		baseline.SLLC(), baseline.SVM(), baseline.Logistic(), knn,
		baseline.ITML(), baseline.LMNN(), baseline.LMNNDiagonal(), baseline.LRML(), baseline.NCA(),
		sila.Default(), sila.Paper(), sila.Adaptive(), sila.ESiLA(), sila.GCosLA(), sila.OASIS(),
	}
}

type loadableModel interface {
	simlearn.Model
	encoding.BinaryUnmarshaler
}

// emptyModels is the one table of saved models, by the kind that their files state.
func emptyModels() map[string]loadableModel {
	return map[string]loadableModel{
		"jsl model":           &jsl.Model{},
		"linear model":        &baseline.LinearModel{},
		"sllc model":          &baseline.SLLCModel{},
		"metric model":        &baseline.MetricModel{},
		"knn model":           &baseline.KNNModel{},
		"sila model":          &sila.Model{},
		"oasis model":         &sila.Model{},
		"sila psd model":      &sila.PSDModel{},
		"sila low-rank model": &sila.PSDModel{},
		pcaKind:               &PCAModel{},
	}
}

// Methods returns the names that [Method] knows.
func Methods() []string {
	var names []string
	for _, preset := range presets() {
		names = append(names, preset.Name())
	}
	return names
}

// Method returns the preset with that name.
func Method(name string) (simlearn.Learner, error) {
	for _, preset := range presets() {
		if strings.EqualFold(preset.Name(), name) {
			return preset, nil
		}
	}
	return nil, fmt.Errorf("there is no method %q; the methods are %s", name, strings.Join(Methods(), ", "))
}

// LoadModel opens a saved model of any kind.
func LoadModel(path string) (simlearn.Model, error) {
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	model, err := readModel(content)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

func readModel(content []byte) (simlearn.Model, error) {
	file := archive.Open(content)
	model, known := emptyModels()[file.Kind()]
	if known {
		file.Fail(model.UnmarshalBinary(content))
	} else {
		file.Fail(fmt.Errorf("the file holds a %s, which is no model that this goodsim knows", file.Kind()))
	}
	return model, file.Err()
}
