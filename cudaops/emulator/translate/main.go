// Command translate turns the kernels' PTX into C++, which the emulated driver then runs.
// It reads standard input, and refuses any instruction or directive that it does not know.
package main

import (
	"fmt"
	"io"
	"log"
	"os"
	"regexp"
	"strconv"
	"strings"
)

func main() {
	log.SetFlags(0)
	ptx, err := io.ReadAll(os.Stdin)
	if err != nil {
		log.Fatal(err)
	}
	code, err := translate(string(ptx))
	if err != nil {
		log.Fatal(err)
	}
	fmt.Print(code)
}

// translator takes PTX a line at a time, since nvcc writes one statement to a line.
type translator struct {
	code       strings.Builder
	kernels    []string // their entries in the driver's table
	kernel     string
	parameters []string
	threads    string // the most that a block of the kernel may have
	depth      int    // of braces
	shared     []string
}

func translate(ptx string) (string, error) {
	var t translator
	for i, line := range strings.Split(ptx, "\n") {
		line, _, _ = strings.Cut(line, "//")
		line = strings.Join(strings.Fields(line), " ")
		if err := t.take(line, i+1); err != nil {
			return "", fmt.Errorf("line %d, %q: %w", i+1, line, err)
		}
	}
	t.write("const std::vector<uint32_t> sharedSizes = {%s};", strings.Join(t.shared, ", "))
	t.write("const std::map<std::string, Kernel> kernels = {%s};", strings.Join(t.kernels, ", "))
	return t.code.String(), nil
}

func (t *translator) write(format string, values ...any) {
	fmt.Fprintf(&t.code, format+"\n", values...)
}

var (
	hasNoEffect = regexp.MustCompile(`^$|^\)$|^\.(version|target|address_size 64|minnctapersm|pragma "nounroll")`)
	entry       = regexp.MustCompile(`^\.visible \.entry (\w+)\($`)
	parameter   = regexp.MustCompile(`^\.param \.[uf]64 (\w+),?$`) // Go passes 8 bytes for every argument
	mostThreads = regexp.MustCompile(`^\.maxntid (\d+), 1, 1$`)
	registers   = regexp.MustCompile(`^\.reg \.(\w+) %(\w+)(?:<(\d+)>)?;$`)
	sharedArray = regexp.MustCompile(`^\.shared \.align \d+ \.[a-z](\d+) (\w+)(?:\[(\d+)\])?;$`)
	label       = regexp.MustCompile(`^\$(\w+):$`)
	statement   = regexp.MustCompile(`^(?:@(!?)%(\w+) )?([a-z][\w.]*) ?(.*);$`)
)

func (t *translator) take(line string, number int) error {
	var parts []string
	is := func(pattern *regexp.Regexp) bool {
		parts = pattern.FindStringSubmatch(line)
		return parts != nil
	}
	switch {
	case is(hasNoEffect):
	case is(entry):
		t.kernel, t.parameters = parts[1], nil
	case is(parameter):
		t.parameters = append(t.parameters, parts[1])
	case is(mostThreads):
		t.threads = parts[1]
	case line == "{":
		t.openBrace()
	case line == "}":
		t.depth--
		t.write("}")
	case is(registers):
		return t.declareRegisters(parts[1], parts[2], parts[3])
	case is(sharedArray):
		t.declareShared(parts[1], parts[2], parts[3])
	case is(label):
		t.write("%s:;", parts[1])
	case is(statement):
		code, err := parse(parts[3], parts[4], number).inCPP()
		if parts[2] != "" {
			code = fmt.Sprintf("if (%s%s) { %s }", parts[1], parts[2], code)
		}
		t.write("%s", code)
		return err
	default:
		return errUnknown
	}
	return nil
}

// openBrace begins a kernel, or a scope within one.
func (t *translator) openBrace() {
	t.depth++
	if t.depth > 1 {
		t.write("{")
		return
	}
	t.kernels = append(t.kernels, fmt.Sprintf("{%q, {%s, %s}}", t.kernel, t.kernel, t.threads))
	t.write("static void %s(void** arguments) {", t.kernel)
	for i, name := range t.parameters {
		t.write("const uint64_t %s = (uint64_t)arguments[%d];", name, i)
	}
}

func (t *translator) declareRegisters(kind, prefix, count string) error {
	if types[kind] == "" {
		return errUnknown
	}
	if count == "" {
		t.write("%s %s;", types[kind], prefix)
	}
	many, _ := strconv.Atoi(count)
	for i := range many {
		t.write("%s %s%d;", types[kind], prefix, i)
	}
	return nil
}

// declareShared gives each variable an address range of its own, so that an index beyond it is seen.
func (t *translator) declareShared(bits, name, length string) {
	if length == "" {
		length = "1"
	}
	t.write("const uint32_t %s = sharedAddress(%d);", name, len(t.shared))
	t.shared = append(t.shared, fmt.Sprintf("%s * %s / 8", length, bits))
}
