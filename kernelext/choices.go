package kernelext

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/janpfeifer/gonb/gonbui/protocol"

	"github.com/goodsim/goodsim/internal/outfile"
)

// choicesFolder lies beside the notebooks, and has a file for each.
const choicesFolder = ".goodsim-choices"

// choices is where one notebook's live controls were left.
type choices struct {
	// Kernel is Jupyter's id, which a restart keeps. It finds the file of a notebook that was renamed.
	Kernel string
	ByName map[string][]pick
	file   string // empty outside Jupyter, where nothing is chosen
}

// pick is a setting's value in a choice.
type pick struct {
	assignment
	From string // the value that the cell's code gave it then
}

func assignmentsOf(picks []pick) []assignment {
	assignments := make([]assignment, len(picks))
	for i, p := range picks {
		assignments[i] = p.assignment
	}
	return assignments
}

func kernelID() string { return os.Getenv(protocol.GONB_JUPYTER_KERNEL_ID_ENV) }

// notebookPath is the notebook's path as it was when the kernel started. It is empty unless
// a Jupyter server started the kernel, so a rendering does not depend on what anyone chose.
func notebookPath() string {
	session := os.Getenv("JPY_SESSION_NAME")
	if session == "" || kernelID() == "" {
		return ""
	}
	if !filepath.IsAbs(session) { // old servers give it from their own root
		return filepath.Join(os.Getenv(protocol.GONB_DIR_ENV), filepath.Base(session))
	}
	return session
}

// choicesFile goes by the kernel for an untitled notebook, since Jupyter gives that name to the next new one.
func choicesFile(notebook string) string {
	name := filepath.Base(notebook)
	if strings.TrimRight(strings.TrimSuffix(name, ".ipynb"), "0123456789") == "Untitled" {
		name = kernelID()
	}
	return filepath.Join(filepath.Dir(notebook), choicesFolder, name+".json")
}

// notebookOf undoes choicesFile.
func notebookOf(file string) string {
	return filepath.Join(file, "..", "..", strings.TrimSuffix(filepath.Base(file), ".json"))
}

// spareChoicesFile serves a notebook whose folder cannot be written. It lasts as long as the kernel.
func spareChoicesFile() string {
	return filepath.Join(os.Getenv(protocol.GONB_TMP_DIR_ENV), "goodsim-choices.json")
}

func isMissing(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, fs.ErrNotExist)
}

func readChoices(file string) (*choices, error) {
	c := &choices{file: file}
	content, err := os.ReadFile(file)
	if err != nil {
		return c, nil // there are none, or none that this user may read
	}
	if err := json.Unmarshal(content, c); err != nil {
		return c, fmt.Errorf("the choices in %s are damaged (%w); delete that file and choose again", file, err)
	}
	return c, nil
}

// loadChoices returns those that this kernel saved last, or else those under the notebook's name.
func loadChoices() *choices {
	notebook := notebookPath()
	if notebook == "" {
		return &choices{}
	}
	if !isMissing(spareChoicesFile()) {
		return Must(readChoices(spareChoicesFile()))
	}
	own := choicesFile(notebook)
	entries, _ := os.ReadDir(filepath.Dir(own))
	for _, entry := range entries {
		c, err := readChoices(filepath.Join(filepath.Dir(own), entry.Name()))
		if err != nil || c.Kernel != kernelID() {
			continue
		}
		if isMissing(notebookOf(c.file)) && !isMissing(notebook) {
			_ = c.moveTo(filepath.Base(notebook)) // if this fails, the kernel's id still finds them
		}
		return c
	}
	return Must(readChoices(own))
}

// moveTo files the choices under the notebook's present name, after a rename or a "Save As".
func (c *choices) moveTo(notebookName string) error {
	old := *c
	file := choicesFile(filepath.Join(filepath.Dir(notebookPath()), filepath.Base(notebookName)))
	if file == old.file || old.file == spareChoicesFile() {
		return nil
	}
	if len(c.ByName) == 0 {
		found, err := readChoices(file)
		*c = *found
		return err
	}
	if err := c.write(file, kernelID()); err != nil {
		return err
	}
	if isMissing(notebookOf(old.file)) {
		return os.Remove(old.file)
	}
	return old.write(old.file, "")
}

// set records a choice. It says so if that will not outlast the kernel.
func (c *choices) set(name string, picks []pick) {
	if c.ByName == nil {
		c.ByName = map[string][]pick{}
	}
	c.ByName[name] = picks
	if err := c.write(c.file, kernelID()); err != nil {
		Check(c.write(spareChoicesFile(), kernelID()))
		remark(fmt.Sprintf("The choice lasts only until the kernel restarts, as it cannot be saved beside the notebook: %v.", err))
	}
}

func (c *choices) write(file, kernel string) error {
	folder := filepath.Dir(file)
	if isMissing(folder) {
		if err := os.Mkdir(folder, 0o755); err != nil {
			return err
		}
		// A choice is one person's. It is shared by pasting its Go.
		if err := os.WriteFile(filepath.Join(folder, ".gitignore"), []byte("*\n"), 0o644); err != nil {
			return err
		}
	}
	c.Kernel = kernel
	if err := outfile.Write(file, Must(json.MarshalIndent(c, "", " ")), 0o644); err != nil {
		return err
	}
	c.file = file
	return nil
}
