package launch

import (
	"context"
	"strings"

	"golang.org/x/mod/modfile"
)

// Finding is one thing that notebooks can use, and whether it is there.
type Finding struct {
	Name   string `json:"name"`
	Found  bool   `json:"found"`
	Detail string `json:"detail"` // what was found, or how to get it
}

// Doctor looks for Go, the library, GoNB, Jupyter and a GPU. It installs nothing.
func Doctor(ctx context.Context) []Finding {
	s, err := locate(ctx, nil)
	findings := []Finding{{Name: "Go"}}
	if err != nil {
		findings[0].Detail = err.Error()
	} else {
		version, _ := output(command(ctx, s.library, s.goTool(), "env", "GOVERSION"))
		findings = []Finding{{"Go", true, strings.TrimSpace(version) + " in " + s.goRoot}, {"library", true, s.library}}
	}
	return append(findings, s.toolFinding("GoNB", gonbPackage), s.toolFinding("gopls", goplsPackage), s.jupyterFinding(ctx), s.gpuFinding(ctx))
}

func (s *setup) toolFinding(name, pkg string) Finding {
	if !exists(s.tool(pkg)) {
		return Finding{name, false, "goodsim lab builds it"}
	}
	version := ""
	if pins, err := modfile.ParseLax("tools.mod", toolsMod, nil); err == nil {
		for _, pin := range pins.Require {
			if pin.Mod.Path == pkg {
				version = pin.Mod.Version
			}
		}
	}
	return Finding{name, true, version + " at " + s.tool(pkg)}
}

func (s *setup) jupyterFinding(ctx context.Context) Finding {
	if found, version, ok := s.findJupyter(ctx, "lab"); ok {
		return Finding{"Jupyter", true, "JupyterLab " + version + " through " + found.program}
	}
	if installers := s.installers(); len(installers) > 0 {
		return Finding{"Jupyter", false, "goodsim lab installs a private one, trying " + installers[0].name + " first"}
	}
	return Finding{"Jupyter", false, jupyterAdvice}
}
