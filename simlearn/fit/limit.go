package fit

import (
	"fmt"
	"reflect"

	"github.com/goodsim/goodsim/internal/settings"
	"github.com/goodsim/goodsim/simlearn"
)

// limit is the setting that says how many steps a method may take.
type limit struct {
	field settings.Field
	steps int
	unit  string
}

var stopAtLimit = map[string]simlearn.Stop{"epoch": simlearn.AllEpochs, "round": simlearn.MaxRounds, "candidate": simlearn.AllCandidates}

func limitOf(method Method) (limit, error) {
	for _, field := range settings.Fields(method) {
		unit := field.Tag.Get("limit")
		if stopAtLimit[unit] != "" && field.Type == reflect.TypeFor[int]() {
			return limit{field, field.Of(method).(int), unit}, nil
		}
	}
	const advice = "give it a field such as Epochs int `limit:\"epoch\"`, or one with the tag limit:\"round\""
	return limit{}, fmt.Errorf("a %T has no limit on its steps; %s", method, advice)
}

// stopAt says why a run ends at a step, given the algorithm's own reason.
func (l limit) stopAt(step int, own simlearn.Stop) simlearn.Stop {
	if own == "" && step >= l.steps {
		return stopAtLimit[l.unit]
	}
	return own
}
