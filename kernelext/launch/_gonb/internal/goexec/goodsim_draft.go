package goexec

import (
	"cmp"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/janpfeifer/gonb/common"
)

// lastImports are those of the last cell, with what goimports added. Finding them again would be slow.
var lastImports map[string]*Import

// writeDraft writes a cell that is being typed as main.go, and the remembered declarations as other.go.
// Both get the imports that running them would. It returns the cursor's place in main.go.
func (s *State) writeDraft(lines []string, skipLines common.Set[int], cursor Cursor) (Cursor, error) {
	if err := s.AutoTrack(); err != nil {
		return NoCursor, err
	}
	if err := s.RemoveGeneratedCode(); err != nil {
		return NoCursor, err
	}
	remembered := s.Definitions.Copy()
	maps.Copy(remembered.Imports, lastImports)
	maps.Copy(remembered.Imports, s.Definitions.Imports)
	if err := s.createAlternativeFileFromDecls(remembered); err != nil {
		return NoCursor, err
	}
	if _, err := s.tool("goimports", "-w", s.AlternativeDefinitionsPath()); err != nil {
		return NoCursor, err
	}
	cursor, _, err := s.createGoFileFromLines(s.CodePath(), -1, lines, skipLines, cursor)
	if err != nil {
		return NoCursor, err
	}
	content, err := os.ReadFile(s.CodePath())
	if err != nil {
		return NoCursor, err
	}
	// All that is added goes on the first line or after the last, so that the cursor stays where it is.
	_, body, _ := strings.Cut(string(content), "\n")
	body = "\n" + body
	if startsWithStatement(body) {
		body = "func _() {" + body + "\n}\n"
	}
	head := "package main; import (" + strings.Join(s.importsFor(body, remembered), "; ") + "); "
	return cursor, os.WriteFile(s.CodePath(), []byte(head+body), 0o600)
}

func (s *State) removeDraft() { _ = os.Remove(s.AlternativeDefinitionsPath()) }

// tool runs a command in the cell's module, offline.
func (s *State) tool(name string, args ...string) (string, error) {
	cmd := exec.Command(name, args...)
	cmd.Dir = s.TempDir
	cmd.Env = append(cmd.Environ(), "GOPROXY=off")
	said, err := cmd.Output()
	return string(said), err
}

// startsWithStatement says whether the code still lacks its %% line.
func startsWithStatement(code string) bool {
	var words scanner.Scanner
	words.Init(token.NewFileSet().AddFile("", -1, len(code)), []byte(code), nil, 0)
	_, first, _ := words.Scan()
	return !slices.Contains([]token.Token{token.IMPORT, token.CONST, token.TYPE, token.VAR, token.FUNC}, first)
}

// importsFor returns an import for each package that the code names and does not itself import.
func (s *State) importsFor(code string, remembered *Declarations) (specs []string) {
	paths := map[string]string{}
	for _, spec := range remembered.Imports {
		paths[cmp.Or(spec.Alias, packageName(spec.Path))] = spec.Path
		if spec.Alias == "." {
			specs = append(specs, fmt.Sprintf(". %q", spec.Path))
		}
	}
	file, _ := parser.ParseFile(token.NewFileSet(), "", "package main;"+code, parser.AllErrors)
	isImported := map[string]bool{}
	for _, spec := range file.Imports {
		if spec.Name != nil {
			isImported[spec.Name.Name] = true
		} else {
			isImported[packageName(strings.Trim(spec.Path.Value, "`\""))] = true
		}
	}
	for _, unresolved := range file.Unresolved {
		name := unresolved.Name
		if isImported[name] || remembered.Variables[name] != nil || !strings.Contains(code, name+".") {
			continue
		}
		isImported[name] = true
		if paths[name] == "" {
			paths[name] = s.knownPackage(name)
		}
		if paths[name] != "" {
			specs = append(specs, fmt.Sprintf("%s %q", name, paths[name]))
		}
	}
	return specs
}

var majorVersion = regexp.MustCompile(`[/.]v\d+$`)

func packageName(path string) string { return filepath.Base(majorVersion.ReplaceAllString(path, "")) }

var knownPackages = map[string]string{}

// knownPackage finds a package by its name alone, which goimports cannot: in goodsim,
// or else the one with the shortest path among Go's own and those that goodsim uses.
func (s *State) knownPackage(name string) string {
	const library = "github.com/goodsim/goodsim/"
	if len(knownPackages) > 0 {
		return knownPackages[name]
	}
	listed, _ := s.tool("go", "list", "-e", "-deps", "-f", "{{.Name}} {{.ImportPath}}", "std", library+"kernelext", library+"simlearn/...")
	cost := func(path string) int {
		if strings.HasPrefix(path, library) {
			return 0
		}
		return len(path)
	}
	for line := range strings.Lines(listed) {
		name, path, _ := strings.Cut(strings.TrimSpace(line), " ")
		best, isTaken := knownPackages[name]
		isHidden := strings.Contains(path, "internal") || strings.HasPrefix(path, "vendor/")
		if !isHidden && (!isTaken || cost(path) < cost(best)) {
			knownPackages[name] = path
		}
	}
	return knownPackages[name]
}
