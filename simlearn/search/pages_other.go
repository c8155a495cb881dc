//go:build !linux

package search

func preferHugePages([]float32) {}
