package main

import (
	"context"
	"os/exec"

	"github.com/spf13/pflag"

	"github.com/goodsim/goodsim/kernelext/launch"
	"github.com/goodsim/goodsim/simlearn/search"
	"github.com/goodsim/goodsim/viz"
)

func declareLab(flags *pflag.FlagSet) action {
	var options launch.LabOptions
	flags.BoolVar(&options.NoBrowser, "no-browser", false, "only print the address")
	flags.IntVar(&options.Port, "port", 0, "the port on 127.0.0.1 (default: the first free one from 8888)")
	return func(ctx context.Context, _ []string, out console) error {
		options.Progress = out.stderr
		options.Ready = func(url string) { _ = out.print("JupyterLab is running; Ctrl-C stops it.\n\n    " + url + "\n\n") }
		return launch.Lab(ctx, options)
	}
}

func declareRender(flags *pflag.FlagSet) action {
	folder := flags.String("out", "", "the `folder` to write to")
	return func(ctx context.Context, args []string, out console) error {
		if *folder == "" {
			return usagef("name a folder to write to with --out")
		}
		return launch.Render(ctx, launch.RenderOptions{Out: *folder, Notebooks: args, Progress: out.stderr})
	}
}

func kernelCommands() []command {
	return []command{
		{"kernel install", "", "add the kernel Go (goodsim) to your own Jupyter, or update it", 0, 0, declareKernelInstall},
		{"kernel remove", "", "remove what kernel install wrote", 0, 0, declareKernelRemove},
	}
}

func prefixFlag(flags *pflag.FlagSet) *string {
	return flags.String("prefix", "", "use `DIR`/share/jupyter, as of a conda environment (default: your Jupyter data folder)")
}

func declareKernelInstall(flags *pflag.FlagSet) action {
	prefix := prefixFlag(flags)
	return func(ctx context.Context, _ []string, out console) error {
		folder, err := launch.InstallKernel(ctx, launch.KernelOptions{Prefix: *prefix, Progress: out.stderr})
		if err != nil {
			return err
		}
		return out.print("Installed the kernel in " + folder + ".\nReload Jupyter's page, and choose \"Go (goodsim)\".\n")
	}
}

func declareKernelRemove(flags *pflag.FlagSet) action {
	prefix := prefixFlag(flags)
	return func(_ context.Context, _ []string, out console) error {
		folder, err := launch.RemoveKernel(launch.KernelOptions{Prefix: *prefix, Progress: out.stderr})
		if err != nil {
			return err
		}
		return out.print("Removed the kernel from " + folder + ".\n")
	}
}

func declareDoctor(flags *pflag.FlagSet) action {
	asJSON := jsonFlag(flags)
	return func(ctx context.Context, _ []string, out console) error {
		findings := append(launch.Doctor(ctx), vectorFinding(), slurmFinding())
		if *asJSON {
			return out.json(map[string]any{"findings": findings})
		}
		var table viz.Table
		for _, f := range findings {
			table.Rows = append(table.Rows, []string{f.Name, map[bool]string{true: "found", false: "missing"}[f.Found], f.Detail})
		}
		return out.print(table)
	}
}

func vectorFinding() launch.Finding {
	if name := search.CPU().Name(); name != "cpu/go" {
		return launch.Finding{Name: "vector path", Found: true, Detail: name}
	}
	return launch.Finding{Name: "vector path", Detail: "cpu/go: plain Go, with the same results; the vector kernels need AVX2 and FMA, or NEON"}
}

func slurmFinding() launch.Finding {
	path, err := exec.LookPath("sbatch")
	if err != nil {
		return launch.Finding{Name: "Slurm", Detail: "no sbatch on PATH; sweeps run on this machine's cores, and only submitting one needs a cluster"}
	}
	return launch.Finding{Name: "Slurm", Found: true, Detail: path + ", which goodsim sweep submit uses"}
}
