package search_test

import (
	"testing"

	"github.com/goodsim/goodsim/simlearn"
	"github.com/goodsim/goodsim/simlearn/internal/testkit"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/simlearn/search/backendtest"
)

func TestEveryPathConforms(t *testing.T) {
	backendtest.Run(t, int(testkit.Cases(600)), search.Variants())
}

func TestTheReferenceConforms(t *testing.T) {
	backendtest.Run(t, int(testkit.Cases(60)), map[string]simlearn.Backend{"reference": search.Reference()})
}
