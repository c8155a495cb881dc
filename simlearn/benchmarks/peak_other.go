//go:build !amd64

package main

// measurePeak returns 0 for a peak that it cannot measure.
func measurePeak() float64 { return 0 }
