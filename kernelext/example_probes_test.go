package kernelext_test

import (
	"fmt"

	nb "github.com/goodsim/goodsim/kernelext"
)

// In a notebook the frames lie under one slider. A plain program prints each.
func ExampleScrub() {
	nb.Scrub("γ", []float64{1, 0.1}, func(gamma float64) any {
		return fmt.Sprint("the budget for α is ", 1/gamma)
	})
	// Output:
	// γ = 1
	// the budget for α is 1
	// γ = 0.1
	// the budget for α is 10
}

// With no browser, Live draws each control's values, and returns the settings it started from.
func ExampleLive() {
	type vote struct{ K int }
	chosen := nb.Live("vote", vote{K: 3}, func(v vote) any {
		return fmt.Sprint("a majority is ", v.K/2+1)
	}, nb.Choice("k", 3, 5))
	fmt.Println("chosen:", chosen.K)
	// Output:
	// This output was made with no browser attached, so it has a scrubber for each control. Run the cell by itself in Jupyter for live controls.
	// k = 3
	// a majority is 2
	// k = 5
	// a majority is 3
	// chosen: 3
}
