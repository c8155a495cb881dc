package eval

import (
	"fmt"
	"os"
	"strings"

	"github.com/goodsim/goodsim/internal/registry"
	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/baseline"
	"github.com/goodsim/goodsim/simlearn/gesl"
	"github.com/goodsim/goodsim/simlearn/internal/archive"
	"github.com/goodsim/goodsim/simlearn/jsl"
	"github.com/goodsim/goodsim/simlearn/metric"
	"github.com/goodsim/goodsim/simlearn/mixture"
	"github.com/goodsim/goodsim/simlearn/sila"
)

// kind is a type of settings, with the name that saved results and trial ids give it for good.
type kind struct {
	name    string
	presets []simlearn.Learner // each is known by its Name
}

// kinds is the one table of methods.
func kinds() []kind {
	of := func(name string, presets ...simlearn.Learner) kind { return kind{name, presets} }
	knn := baseline.KNN(3)
	knn.Label = "knn"
	return []kind{
		of("jsl", jsl.Default(), jsl.Paper15(), jsl.PaperAll(), jsl.BBS()),
		of("sllc", baseline.SLLC()),
		of("svm", baseline.SVM()),
		of("logistic", baseline.Logistic()),
		of("knn", knn),
		of("itml", metric.ITML()),
		of("lmnn", metric.LMNN(), metric.LMNNDiagonal()),
		of("lrml", metric.LRML()),
		of("nca", metric.NCA()),
		of("sila", sila.Default(), sila.Paper()),
		of("sila-adaptive", sila.Adaptive()),
		of("esila", sila.ESiLA()),
		of("gcosla", sila.GCosLA()),
		of("oasis", sila.OASIS()),
		of("mixture", mixture.Default()),
		of("poisson", baseline.Poisson()),
		of("rbf-svm", baseline.RBFSVM()),
		of("mmc", metric.MMC()),
		of("lfda", metric.LFDA()),
		of("rca", metric.RCA()),
		of("lsml", metric.LSML()),
		of("sdml", metric.SDML()),
		of("scml", metric.SCML()),
		of("seraph", metric.SERAPH()),
		of("gesl", gesl.Default()),
	}
}

func presets() (all []simlearn.Learner) {
	for _, k := range kinds() {
		all = append(all, k.presets...)
	}
	return all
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
	empty, known := registry.Models[file.Kind()]
	if !known {
		file.Fail(fmt.Errorf("the file holds a %s, which is no model that this goodsim knows", file.Kind()))
		return nil, file.Err()
	}
	model := empty()
	file.Fail(model.UnmarshalBinary(content))
	return model.(simlearn.Model), file.Err()
}
