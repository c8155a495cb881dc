package launch

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/goodsim/goodsim/notebooks"
)

const (
	loopback      = "127.0.0.1"
	firstTutorial = "notebooks/00-index.ipynb"
)

// LabOptions adjusts [Lab].
type LabOptions struct {
	NoBrowser bool
	Port      int              // if 0, the first free one from 8888
	Progress  io.Writer        // hears about slow steps; may be nil
	Ready     func(url string) // is given the address, with its token, once it answers; may be nil
}

// Lab sets up whatever is missing, and serves JupyterLab on loopback until ctx ends
// or the user shuts it down. Outside a clone it first copies the tutorials into
// ./notebooks, and never overwrites one.
func Lab(ctx context.Context, options LabOptions) error {
	s, err := prepare(ctx, "lab", options.Progress)
	if err != nil {
		return err
	}
	root, err := s.labRoot()
	if err != nil {
		return err
	}
	port, err := freePort(options.Port)
	if err != nil {
		return err
	}
	private, err := os.MkdirTemp("", "goodsim-lab")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(private) }()

	token := rand.Text()
	if err := writeServerFiles(private, token); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(private, "log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	serving, stop := context.WithCancelCause(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop(nil)

	server := s.labCommand(serving, root, port, options.NoBrowser)
	server.Env = append(server.Env, prepended("JUPYTER_CONFIG_PATH", private), "GOODSIM_LAB="+private)
	server.Stdout, server.Stderr = log, log
	// This closes when goodsim ends in any way, and goodsim_lab.py then stops the server.
	if _, err := server.StdinPipe(); err != nil {
		return err
	}
	helpers.Go(func() {
		address := net.JoinHostPort(loopback, strconv.Itoa(port))
		if err := awaitServer(serving, address, token); err != nil {
			stop(err)
			return
		}
		if options.Ready != nil {
			options.Ready(fmt.Sprintf("http://%s/lab/tree/%s?token=%s", address, firstTutorial, token))
		}
		s.provideCompletion(serving)
	})
	err = server.Run()
	switch {
	case ctx.Err() != nil:
		return nil
	case serving.Err() != nil:
		return context.Cause(serving)
	case err != nil:
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("JupyterLab stopped: %w%s", err, lastLines(string(said), 8))
	}
	return nil
}

func (s *setup) labCommand(ctx context.Context, root string, port int, noBrowser bool) *exec.Cmd {
	args := []string{
		"--ip=" + loopback, "--port=" + strconv.Itoa(port), "--ServerApp.port_retries=0", "--ServerApp.base_url=/", "-y",
		"--ServerApp.root_dir=" + root, "--LabApp.default_url=/lab/tree/" + firstTutorial,
		"--MappingKernelManager.default_kernel_name=" + kernelName,
	}
	if noBrowser {
		args = append(args, "--no-browser")
	}
	if os.Geteuid() == 0 {
		args = append(args, "--allow-root")
	}
	cmd := s.jupyterCommand(ctx, root, "lab", args...)
	cmd.WaitDelay = time.Minute // Jupyter gives each kernel some seconds to save
	return cmd
}

// labRoot returns the folder to serve: the clone if the user is in it, else the working folder.
func (s *setup) labRoot() (string, error) {
	root, err := os.Getwd()
	if err != nil {
		return "", err
	}
	if within, err := filepath.Rel(s.library, root); err == nil && filepath.IsLocal(within) {
		root = s.library
	}
	_, err = copyTutorials(filepath.Join(root, "notebooks"))
	return root, err
}

// copyTutorials writes those that a folder lacks, and returns the paths of all.
func copyTutorials(folder string) (paths []string, err error) {
	entries, err := fs.ReadDir(notebooks.Files(), ".")
	if err = errors.Join(err, os.MkdirAll(folder, 0o755)); err != nil {
		return nil, err
	}
	for _, entry := range entries {
		path := filepath.Join(folder, entry.Name())
		if paths = append(paths, path); exists(path) {
			continue
		}
		content, err := fs.ReadFile(notebooks.Files(), entry.Name())
		if err == nil {
			err = os.WriteFile(path, content, 0o644)
		}
		if err != nil {
			return nil, err
		}
	}
	return paths, nil
}

func freePort(wanted int) (int, error) {
	first, last := 8888, 8988
	if wanted != 0 {
		first, last = wanted, wanted
	}
	var err error
	for port := first; port <= last; port++ {
		var listener net.Listener
		if listener, err = net.Listen("tcp", net.JoinHostPort(loopback, strconv.Itoa(port))); err == nil {
			return port, listener.Close()
		}
	}
	return 0, fmt.Errorf("cannot serve JupyterLab (%w); choose another port", err)
}

// provideCompletion builds gopls. It takes longer than all the rest, so the first notebook does not wait for it.
func (s *setup) provideCompletion(ctx context.Context) {
	if exists(s.tool(goplsPackage)) {
		return
	}
	s.log.say("building gopls in the background, for the documentation that Shift-Tab shows")
	if err := s.buildTool(ctx, goplsPackage, true); err == nil {
		s.log.say("gopls is ready")
	} else if ctx.Err() == nil {
		s.log.say("notebooks will work, but Shift-Tab will show no documentation: %v", err)
	}
}
