package notebooks_test

import (
	"fmt"
	"io/fs"

	"github.com/goodsim/goodsim/notebooks"
)

func ExampleFiles() {
	fmt.Println(fs.Glob(notebooks.Files(), "*step-by-step.ipynb"))
	// Output: [03-jsl-step-by-step.ipynb 04-sila-step-by-step.ipynb] <nil>
}
