package launch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// cudaBuild is what cells need to be built with the cuda tag. The zero value builds them without.
type cudaBuild struct{ driver, headers string }

var (
	errNoDriver  = errors.New("there is no NVIDIA driver (libcuda.so.1)")
	errNoHeaders = errors.New("the driver is there, but no headers of CUDA 12 or 13")
)

// provideGPU sets s.cuda if cells can use a GPU. Only a user who asked for one gets an error.
func (s *setup) provideGPU(ctx context.Context) error {
	wanted := strings.ToLower(os.Getenv("GOODSIM_BACKEND"))
	if wanted == "cpu" {
		return nil
	}
	name, _, err := s.tryGPU(ctx, true)
	switch {
	case err == nil:
		s.log.say("notebooks can use %s", name)
	case ctx.Err() != nil:
		return ctx.Err()
	case wanted == "gpu":
		return fmt.Errorf("GOODSIM_BACKEND is gpu, but %w", err)
	case !errors.Is(err, errNoDriver):
		s.log.say("notebooks will compute on the CPU, because %s", strings.Join(strings.Fields(err.Error()), " "))
	}
	return nil
}

// tryGPU builds and runs a program as a cell would be, and returns the name of its GPU backend and what the card's checks found.
func (s *setup) tryGPU(ctx context.Context, mayInstall bool) (name, checks string, err error) {
	trial := *s
	if trial.cuda.driver = findDriver(ctx); trial.cuda.driver == "" {
		return "", "", errNoDriver
	}
	if trial.cuda.headers = s.findHeaders(); trial.cuda.headers == "" {
		if !mayInstall {
			return "", "", errNoHeaders
		}
		if trial.cuda.headers, err = s.installHeaders(ctx); err != nil {
			return "", "", err
		}
	}
	if err := trial.linkDriver(); err != nil {
		return "", "", err
	}
	err = s.log.step("trying the GPU", func() error {
		probe := command(ctx, s.library, s.goTool(), "run", "-buildvcs=false", "./kernelext/launch/internal/gpuname")
		probe.Env = append(append(probe.Environ(), "GOWORK=off"), trial.cellEnvironment()...)
		name, err = output(probe)
		return err
	})
	switch name = strings.TrimSpace(name); {
	case err != nil:
		return "", "", fmt.Errorf("a program for the GPU, which needs a C compiler, failed: %w", err)
	case !strings.HasPrefix(name, "cuda/"):
		return "", "", errors.New(name)
	}
	s.cuda = trial.cuda
	name, checks, _ = strings.Cut(name, "\n")
	return name, checks, nil
}

// findDriver looks for the driver's library where the dynamic loader will.
func findDriver(ctx context.Context) string {
	if runtime.GOOS != "linux" {
		return ""
	}
	for _, folder := range filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")) {
		if path := filepath.Join(folder, "libcuda.so.1"); filepath.IsAbs(path) && exists(path) {
			return path
		}
	}
	known, _ := output(command(ctx, "", "/sbin/ldconfig", "-p"))
	if match := regexp.MustCompile(`libcuda\.so\.1 \(libc6,\w*-?64.*\) => (.+)`).FindStringSubmatch(known); match != nil {
		return match[1]
	}
	return ""
}

// driverFolder holds a libcuda.so for the linker, since a driver may come without one.
func (s *setup) driverFolder() string {
	return filepath.Join(s.cache, "drivers", shortHash(s.cuda.driver))
}

func (s *setup) linkDriver() error {
	err := os.MkdirAll(s.driverFolder(), 0o755)
	if err == nil {
		err = os.Symlink(s.cuda.driver, filepath.Join(s.driverFolder(), "libcuda.so"))
	}
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	return err
}

func (s *setup) headersFolder() string { return filepath.Join(s.cache, "cuda-headers") }

func (s *setup) findHeaders() string {
	roots := []string{os.Getenv("CUDA_HOME"), os.Getenv("CUDA_PATH"), os.Getenv("CONDA_PREFIX")}
	if nvcc, err := exec.LookPath("nvcc"); err == nil {
		roots = append(roots, filepath.Dir(filepath.Dir(nvcc)))
	}
	for _, root := range append(roots, "/usr/local/cuda", "/opt/cuda", "/usr", s.headersFolder()) {
		if folder := headersUnder(root); folder != "" {
			return folder
		}
	}
	return ""
}

// headersUnder returns the folder with a cuda.h of version 12 or 13, as a toolkit, conda or pip lays it out.
func headersUnder(root string) string {
	for _, folder := range []string{"include", "targets/x86_64-linux/include", "targets/sbsa-linux/include", "nvidia/cuda_runtime/include"} {
		folder = filepath.Join(root, folder)
		header, _ := os.ReadFile(filepath.Join(folder, "cuda.h"))
		if match := regexp.MustCompile(`#define CUDA_VERSION (\d+)`).FindSubmatch(header); match != nil && filepath.IsAbs(root) {
			if version, _ := strconv.Atoi(string(match[1])); 12000 <= version && version < 14000 {
				return folder
			}
		}
	}
	return ""
}

// installHeaders fetches NVIDIA's headers alone. They appear in the cache only once whole.
func (s *setup) installHeaders(ctx context.Context) (string, error) {
	work, platform := s.headersFolder()+".part", map[string]string{"amd64": "linux-64", "arm64": "linux-aarch64"}[runtime.GOARCH]
	defer func() { _ = os.RemoveAll(work) }()
	all := append(condaInstallers(work, "cuda-version=12.9", "cuda-cudart-dev_"+platform),
		installer{"uv", [][]string{{"uv", "pip", "install", "--target", work, "nvidia-cuda-runtime-cu12"}}},
		installer{"pip", [][]string{{"python3", "-m", "pip", "install", "--quiet", "--target", work, "nvidia-cuda-runtime-cu12"}}})
	err := errors.New("there is no conda, uv or pip")
	for _, i := range onPath(all) {
		err = s.log.step("installing the CUDA headers with "+i.name+" (first time only)", func() error {
			if _, err := output(command(ctx, s.cache, i.commands[0]...)); err != nil {
				return err
			}
			if headersUnder(work) == "" {
				return errors.New(i.name + " installed no cuda.h")
			}
			return errors.Join(os.RemoveAll(s.headersFolder()), os.Rename(work, s.headersFolder()))
		})
		if err == nil {
			return headersUnder(s.headersFolder()), nil
		}
		_ = os.RemoveAll(work)
	}
	return "", fmt.Errorf("%w (name a toolkit with CUDA_HOME), and installing them failed: %w", errNoHeaders, err)
}

// cgoEnvironment points cgo at the headers and the driver, before whatever the user has set.
func (s *setup) cgoEnvironment() []string {
	flags := func(variable string, words ...string) string {
		for i, word := range words {
			words[i] = `"` + word + `"`
		}
		return strings.TrimSpace(variable + "=" + strings.Join(append(words, os.Getenv(variable)), " "))
	}
	return []string{
		"CGO_ENABLED=1",
		flags("CGO_CFLAGS", "-O2", "-I"+filepath.Join(s.library, "cudaops", "include"), "-I"+s.cuda.headers),
		flags("CGO_LDFLAGS", "-L"+s.driverFolder()),
	}
}

// withTag adds a build tag to those in GOFLAGS, where a second -tags would replace them.
func withTag(goFlags, tag string) string {
	if tags := regexp.MustCompile(`(^|\s)--?tags=`); tags.MatchString(goFlags) {
		return tags.ReplaceAllString(goFlags, "${0}"+tag+",")
	}
	return goFlags + " -tags=" + tag
}

func (s *setup) gpuFinding(ctx context.Context) Finding {
	name, checks, err := s.tryGPU(ctx, false)
	switch {
	case errors.Is(err, errNoHeaders):
		return Finding{"GPU", false, err.Error() + "; goodsim lab installs them"}
	case err != nil:
		return Finding{"GPU", false, err.Error() + "; goodsim computes on the CPU"}
	}
	return Finding{"GPU", true, fmt.Sprintf("%s, which notebooks use for large work; %s; build your own programs with %s go build -tags cuda",
		name, checks, shellAssignments(s.cgoEnvironment()))}
}
