// Package notebooks holds the tutorials, so that an installed goodsim can open them.
package notebooks

import (
	"embed"
	"io/fs"
)

//go:embed *.ipynb
var files embed.FS

// Files returns the tutorials, with their outputs.
func Files() fs.FS { return files }
