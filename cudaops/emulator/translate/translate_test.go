package main

import (
	"os"
	"strings"
	"testing"
)

// .ci/cuda runs the translation. This only shows that it is whole, and that nothing unknown passes.
func TestEveryKernelIsTranslated(t *testing.T) {
	ptx, err := os.ReadFile("../../kernels/kernels.ptx")
	if err != nil {
		t.Fatal(err)
	}
	code, err := translate(string(ptx))
	if got, want := strings.Count(code, "(void** arguments)"), strings.Count(string(ptx), ".entry "); err != nil || got != want {
		t.Errorf("got %d of %d kernels, and the error %v", got, want, err)
	}
}

func TestWhatIsUnknownIsAnError(t *testing.T) {
	for _, line := range []string{
		"sin.approx.f32 %f1, %f2;",
		"add.rz.f64 %fd1, %fd2, %fd3;",
		"add.rn.ftz.f32 %f1, %f2, %f3;",
		"mul.f64 %fd1, %fd2, %fd3;",
		"cvt.rz.f32.f64 %f1, %fd1;",
		"cvt.rni.s64.f64 %rd1, %fd1;",
		"ld.local.u32 %r1, [%rd1];",
		"@%p1 trap;",
		"call.uni helper, ();",
		".local .align 8 .b8 depot[16];",
		".param .u32 kernel_param_0,",
		".reg .f16 %h<3>;",
	} {
		if _, err := translate("\n" + line); err == nil || !strings.Contains(err.Error(), "line 2") {
			t.Errorf("%s gave the error %v", line, err)
		}
	}
}
