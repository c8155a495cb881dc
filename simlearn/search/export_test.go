package search

import (
	"fmt"

	"github.com/goodsim/goodsim/simlearn"
)

// Variants is the tuned backend on every path that it can take.
func Variants() map[string]simlearn.Backend {
	all := map[string]simlearn.Backend{}
	for i, k := range usableKernels() {
		name := fmt.Sprint(i, " ", k.name)
		all[name] = tuned{kernels: k}
		all[name+" pruned"] = tuned{kernels: k, alwaysPrune: true}
		all[name+" pruned and shared"] = tuned{kernels: k, alwaysPrune: true, alwaysShare: true, alwaysLookAhead: true}
		if k.bytes.wide.scan != nil {
			all[name+" in bytes"] = tuned{kernels: k, alwaysBytes: true, alwaysLookAhead: true}
			all[name+" in bytes and shared"] = tuned{kernels: k, alwaysBytes: true, alwaysShare: true}
		}
	}
	return all
}
