package kernelext

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/goodsim/goodsim/kernelext/internal/source"
)

func TestALearnersCodeIsAllThatItReachesAndNoMore(t *testing.T) {
	const program = `package main
const rate = 1
var rows = 2
type Mine struct{ Epochs int }
type state struct{ sum int }
type other struct{}
func (Mine) Begin() any { rows := 3; return &state{rows} }
func (s *state) Step() { s.sum += helper(4) }
func (other) Step() { println(5) }
func helper(n int) int { return rate * n * 6 }
func main() { println(Mine{7}, rows) }
`
	code := func(text string) string {
		path := filepath.Join(t.TempDir(), "main.go")
		Check(os.WriteFile(path, []byte(text), 0o644))
		return source.ReachedFrom(path, "Mine")
	}
	for digit, matters := range map[string]bool{"1": true, "2": false, "3": true, "4": true, "5": false, "6": true, "7": false} {
		if changed := code(strings.Replace(program, digit, "9", 1)) != code(program); changed != matters {
			t.Errorf("an edit to the %s changes the code: %v", digit, changed)
		}
	}
}
