package launch

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/goodsim/goodsim/internal/outfile"
)

// RenderOptions adjusts [Render].
type RenderOptions struct {
	Out       string    // the folder to write to
	Notebooks []string  // paths; if none, all the tutorials
	Progress  io.Writer // hears about slow steps and written files; may be nil
}

// Render runs notebooks in GoNB, each in its own folder, and writes NAME.ipynb and
// NAME.html for each. If a cell fails, it writes that notebook's files and returns the cell's error.
func Render(ctx context.Context, options RenderOptions) error {
	if options.Out == "" {
		return errors.New("no folder to write to was named")
	}
	paths := options.Notebooks
	if len(paths) == 0 {
		work, err := os.MkdirTemp("", "goodsim-render")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(work) }()
		if paths, err = copyTutorials(work); err != nil {
			return err
		}
	}
	sources := map[string]string{}
	for _, path := range paths {
		if other, taken := sources[stem(path)]; taken {
			return fmt.Errorf("%s and %s would be written to the same files; render them separately", other, path)
		}
		sources[stem(path)] = path
		if content, err := os.ReadFile(path); err != nil {
			return err
		} else if _, err := parseNotebook(content); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := os.MkdirAll(options.Out, 0o755); err != nil {
		return err
	}
	s, err := prepare(ctx, "nbconvert", options.Progress)
	for i := 0; i < len(paths) && err == nil; i++ {
		err = s.log.step("running "+filepath.Base(paths[i]), func() error { return s.render(ctx, paths[i], filepath.Join(options.Out, stem(paths[i]))) })
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	return err
}

func stem(path string) string { return strings.TrimSuffix(filepath.Base(path), ".ipynb") }

// nbconvert converts a notebook that it reads from standard input, since it would take a path as a pattern.
func (s *setup) nbconvert(ctx context.Context, folder, notebook string, args ...string) (string, error) {
	cmd := s.jupyterCommand(ctx, folder, "nbconvert", append(args, "--stdin", "--stdout")...)
	cmd.Stdin, cmd.Env = strings.NewReader(notebook), append(cmd.Env, "PYTHONUTF8=1")
	return output(cmd)
}

func (s *setup) render(ctx context.Context, path, destination string) error {
	source, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	// With errors allowed, a failing cell's own message survives to be shown.
	executed, err := s.nbconvert(ctx, filepath.Dir(path), string(source), "--to=notebook", "--execute", "--allow-errors",
		"--ExecutePreprocessor.kernel_name="+kernelName, "--ExecutePreprocessor.record_timing=False")
	if err != nil {
		return fmt.Errorf("running %s: %w", path, err)
	}
	cells, err := parseNotebook([]byte(executed))
	if err != nil {
		return fmt.Errorf("running %s: %w", path, err)
	}
	page, err := s.nbconvert(ctx, filepath.Dir(path), executed, "--to=html")
	if err != nil {
		return fmt.Errorf("making a page of %s: %w", path, err)
	}
	if err := errors.Join(outfile.Write(destination+".ipynb", []byte(executed), 0o644), outfile.Write(destination+".html", []byte(page), 0o644)); err != nil {
		return err
	}
	s.log.say("wrote %s.ipynb and %[1]s.html", destination)
	for _, c := range cells {
		if said, failed := c.failure(); failed {
			return fmt.Errorf("%s: cell [%d] failed:%s", filepath.Base(path), c.Count, lastLines(said, 12))
		}
	}
	return nil
}

// cell is the little of a notebook's cell that tells whether it failed.
type cell struct {
	Count    int `json:"execution_count"`
	Metadata struct{ Tags []string }
	Outputs  []struct {
		Type  string `json:"output_type"`
		Text  lines
		Value string `json:"evalue"`
		Data  struct {
			Plain lines `json:"text/plain"`
		}
	}
}

// lines is text that a notebook may hold as a string or as a list of strings.
type lines string

func (l *lines) UnmarshalJSON(content []byte) error {
	var parts []string
	if json.Unmarshal(content, &parts) != nil {
		return json.Unmarshal(content, (*string)(l))
	}
	*l = lines(strings.Join(parts, ""))
	return nil
}

func parseNotebook(content []byte) ([]cell, error) {
	var notebook struct{ Cells []cell }
	if err := json.Unmarshal(content, &notebook); err != nil || notebook.Cells == nil {
		return nil, errors.New("not a Jupyter notebook")
	}
	return notebook.Cells, nil
}

var terminalColors = regexp.MustCompile("\x1b\\[[0-9;]*m")

// failure returns the text of a cell that failed without Jupyter's tag that expects it to.
func (c cell) failure() (said string, failed bool) {
	for _, o := range c.Outputs {
		said += string(o.Text+o.Data.Plain) + "\n"
		if o.Type == "error" {
			failed = !slices.Contains(c.Metadata.Tags, "raises-exception")
			if !strings.Contains(said, o.Value) {
				said += o.Value
			}
		}
	}
	return terminalColors.ReplaceAllString(said, ""), failed
}
