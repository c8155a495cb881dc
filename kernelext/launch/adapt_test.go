package launch

import (
	"cmp"
	"os"
	"testing"
)

// The go command passes over _gonb, whose files compile only inside GoNB.
// .ci/run names a folder in GOODSIM_GONB_COPY, and lints them there too.
func TestTheAdditionsToGoNBPassVet(t *testing.T) {
	needRealKernel(t)
	s, work := must(prepare(t.Context(), "nbconvert", t.Output())), cmp.Or(os.Getenv("GOODSIM_GONB_COPY"), t.TempDir())
	must(0, writeToolsModule(work))
	must(0, s.adaptGoNB(t.Context(), work))
	vet := []string{s.goTool(), "vet"}
	for _, name := range []string{"dispatcher", "goexec", "kernel"} {
		vet = append(vet, gonbPackage+"/internal/"+name)
	}
	if _, err := output(toolsCommand(t.Context(), work, vet...)); err != nil {
		t.Error(err)
	}
}
