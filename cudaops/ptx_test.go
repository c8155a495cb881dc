package cudaops

import (
	_ "embed"
	"regexp"
	"strings"
	"testing"
)

//go:embed kernels/kernels.ptx
var compiledKernels string

// A card must round as the CPU does, and ptxas may fuse an operation that names no rounding mode.
// Only the product that is fused on the CPU too may have a fused one.
func TestThePTXRoundsEveryFloat64Operation(t *testing.T) {
	operation := regexp.MustCompile(`\b(add|sub|mul|mad|fma|div|rcp|sqrt|rsqrt)(\.\w+)*\.f64\b`)
	allowed := regexp.MustCompile(`^(add|sub|mul|div|rcp|sqrt)\.rn\.f64$`)
	seen := 0
	for kernel := range strings.SplitSeq(compiledKernels, ".entry ") {
		name, _, _ := strings.Cut(kernel, "(")
		for _, used := range operation.FindAllString(kernel, -1) {
			seen++
			if !allowed.MatchString(used) && name+" "+used != "sumFusedProducts fma.rn.f64" {
				t.Fatalf("%s uses %s", name, used)
			}
		}
	}
	if seen < 100 || strings.Contains(compiledKernels, ".ftz") {
		t.Errorf("found %d operations, or one that flushes small numbers to zero", seen)
	}
}
