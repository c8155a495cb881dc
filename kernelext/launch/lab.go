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

	// The token goes in a private file: other users could read a command line, and
	// the user's own Jupyter settings could switch off one from the environment.
	token := rand.Text()
	if err := os.WriteFile(filepath.Join(private, "jupyter_server_config.json"), fmt.Appendf(nil, `{"IdentityProvider": {"token": %q}}`, token), 0o600); err != nil {
		return err
	}
	if err := writePageConfig(private); err != nil {
		return err
	}
	log, err := os.Create(filepath.Join(private, "log"))
	if err != nil {
		return err
	}
	defer func() { _ = log.Close() }()
	serving, stop := context.WithCancel(ctx)
	var helpers sync.WaitGroup
	defer helpers.Wait()
	defer stop()

	server := s.labCommand(serving, root, port, options.NoBrowser)
	server.Env, server.Stdout, server.Stderr = append(server.Env, prepended("JUPYTER_CONFIG_PATH", private)), log, log
	helpers.Go(func() {
		address := net.JoinHostPort(loopback, strconv.Itoa(port))
		if !awaitListener(serving, address) {
			return
		}
		if options.Ready != nil {
			options.Ready(fmt.Sprintf("http://%s/lab/tree/%s?token=%s", address, firstTutorial, token))
		}
		s.provideCompletion(serving)
	})
	if err := server.Run(); err != nil && ctx.Err() == nil {
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("JupyterLab stopped: %w%s", err, lastLines(string(said), 8))
	}
	return nil
}

// writePageConfig has the page heed the status that comes with a kernel's first answer, which
// it would pass over. GoNB sends no other until a cell runs, and would show as "Unknown".
func writePageConfig(configFolder string) error {
	folder := filepath.Join(configFolder, "labconfig")
	config := `{"untracked_message_types": ["comm_info_request", "debug_request", "interrupt_request", "shutdown_request"]}`
	return errors.Join(os.Mkdir(folder, 0o700), os.WriteFile(filepath.Join(folder, "page_config.json"), []byte(config), 0o600))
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
	return s.jupyterCommand(ctx, root, "lab", args...)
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

func awaitListener(ctx context.Context, address string) bool {
	for ctx.Err() == nil {
		if connection, err := net.DialTimeout("tcp", address, time.Second); err == nil {
			_ = connection.Close()
			return true
		}
		time.Sleep(50 * time.Millisecond)
	}
	return false
}

// provideCompletion builds gopls. It takes longer than all the rest, so the first notebook does not wait for it.
func (s *setup) provideCompletion(ctx context.Context) {
	if exists(s.tool(goplsPackage)) {
		return
	}
	s.log.say("building gopls in the background, for code completion")
	if err := s.buildTool(ctx, goplsPackage, true); err == nil {
		s.log.say("code completion is ready, in kernels started from now on")
	} else if ctx.Err() == nil {
		s.log.say("notebooks will work, but without code completion: %v", err)
	}
}
