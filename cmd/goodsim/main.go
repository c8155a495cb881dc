// Command goodsim opens the tutorials in JupyterLab, and describes, fits, predicts and evaluates from a shell.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/cudaops"
	"github.com/goodsim/goodsim/internal/doubt"
	"github.com/goodsim/goodsim/internal/memory"
	"github.com/goodsim/goodsim/simlearn/search"
)

// command is a subcommand. Its declare adds the flags, and returns what to do once they are parsed.
type command struct {
	name, arguments, summary string
	fewest, most             int // arguments
	declare                  func(flags *pflag.FlagSet) action
}

type action func(ctx context.Context, args []string, out console) error

// console is where results and remarks go.
type console struct{ stdout, stderr io.Writer }

func (c console) print(text any) error {
	_, err := fmt.Fprint(c.stdout, text)
	return err
}

func (c console) json(value any) error {
	encoder := json.NewEncoder(c.stdout)
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

func commands() []command {
	return []command{
		{"lab", "", "set up whatever is missing and open JupyterLab on the tutorials", 0, 0, declareLab},
		{"render", "--out DIR [NOTEBOOK...]", "run notebooks (default: the tutorials) and write .ipynb and .html files", 0, 1 << 30, declareRender},
		{name: "kernel", summary: "install or remove a kernel for your own Jupyter, JupyterHub or VS Code"},
		{"doctor", "", "say what was found, and how to get the rest", 0, 0, declareDoctor},
		{"describe", "DATA", "show how a file or built-in set is read", 1, 1, declareDescribe},
		{"fit", "--method M --out MODEL DATA", "fit on all rows, with no tuning, and calibrate the probabilities", 1, 1, computing(declareFit)},
		{"predict", "MODEL DATA", "print a label for each row, or write them with ids and probabilities", 2, 2, computing(declarePredict)},
		{"suggest", "MODEL DATA", "list the unlabeled rows to label next", 2, 2, computing(declareSuggest)},
		{"neighbors", "MODEL GALLERY [QUERIES]", "list each query's nearest rows under the learned similarity", 2, 3, computing(declareNeighbors)},
		{"transform", "--out FILE MODEL DATA", "write the rows in the learned space, as .npy or .csv", 2, 2, computing(declareTransform)},
		{"match", "--pairs FILE MODEL DATA", "score pairs of rows, and say whether each is the same", 2, 2, computing(declareMatch)},
		{"eval", "--method A,B DATA", "compare methods on the same splits", 1, 1, computing(declareEval)},
		{name: "sweep", summary: "plan, run, resume and merge a large search, here or on Slurm"},
	}
}

func main() {
	memory.Guard()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	context.AfterFunc(ctx, stop) // a second interrupt ends the program at once
	os.Exit(run(withProgress(ctx), os.Args[1:], console{os.Stdout, os.Stderr}))
}

// usageError is a mistake in the command line.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// run returns the exit status: 1 for a failure, 2 for a mistake in the command line.
func run(ctx context.Context, args []string, out console) int {
	err, status := dispatch(ctx, args, out), 1
	if _, isUsage := errors.AsType[usageError](err); isUsage {
		status = 2
	}
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil:
		err, status = errors.New("interrupted"), 130
	}
	_, _ = fmt.Fprintln(out.stderr, "goodsim:", doubt.InShell(err.Error()))
	return status
}

func dispatch(ctx context.Context, args []string, out console) error {
	if len(args) > 1 && args[0] == "help" {
		args = slices.Concat(args[1:], []string{"--help"})
	}
	group, choices := "", commands()
	groups := map[string][]command{"kernel": kernelCommands(), "sweep": sweepCommands()}
	if len(args) > 0 && groups[args[0]] != nil {
		group, choices, args = args[0]+" ", groups[args[0]], args[1:]
	}
	switch {
	case len(args) == 0:
		return usagef("no command was given\n\n%s", overview(group, choices))
	case args[0] == "help" || args[0] == "--help" || args[0] == "-h":
		return out.print(overview(group, choices) + "\n")
	}
	var names []string
	for _, c := range choices {
		if names = append(names, c.name); c.name == group+args[0] {
			return c.run(ctx, args[1:], out)
		}
	}
	return usagef("there is no command %q; the commands are %s", group+args[0], strings.Join(names, ", "))
}

func overview(group string, choices []command) string {
	text := "Usage: goodsim " + group + "COMMAND [flags]\n\n"
	for _, c := range choices {
		text += fmt.Sprintf("  %-9s %s\n", strings.TrimPrefix(c.name, group), c.summary)
	}
	text += "\n"
	if slices.ContainsFunc(choices, func(c command) bool { return strings.Contains(c.arguments, "DATA") }) {
		text += "DATA is a file, or the name of a built-in set. "
	}
	return text + "goodsim " + group + "COMMAND --help lists a command's flags."
}

func (c command) run(ctx context.Context, args []string, out console) error {
	flags := pflag.NewFlagSet(c.name, pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.SortFlags = false
	act := c.declare(flags)
	usage := strings.TrimSpace("goodsim " + c.name + " " + c.arguments)
	switch err := flags.Parse(args); {
	case errors.Is(err, pflag.ErrHelp):
		return out.print(fmt.Sprintf("Usage: %s\n  %s\n\n%s", usage, c.summary, flags.FlagUsages()))
	case err != nil:
		return usagef("%w; see goodsim %s --help", err, c.name)
	case flags.NArg() < c.fewest || flags.NArg() > c.most:
		return usagef("wrong number of arguments; the form is %s", usage)
	}
	return act(ctx, flags.Args(), out)
}

// computing gives a command the flag that chooses its backend.
func computing(declare func(*pflag.FlagSet) action) func(*pflag.FlagSet) action {
	return func(flags *pflag.FlagSet) action {
		act := declare(flags)
		name := flags.String("backend", "", "auto, cpu or gpu (default: GOODSIM_BACKEND, or else auto)")
		return func(ctx context.Context, args []string, out console) error {
			backend, err := cudaops.Backend(*name)
			if err != nil {
				return err
			}
			return act(search.WithBackend(ctx, backend), args, out)
		}
	}
}

func jsonFlag(flags *pflag.FlagSet) *bool {
	return flags.Bool("json", false, "print the result as JSON")
}
