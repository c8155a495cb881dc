package dataset

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
	. "github.com/goodsim/goodsim/simlearn/internal/testkit"
)

func idxOf(code byte, shape []uint32, values any) string {
	header := Must(binary.Append([]byte{0, 0, code, byte(len(shape))}, binary.BigEndian, shape))
	return string(Must(binary.Append(header, binary.BigEndian, values)))
}

// folderOf writes files, given as names and contents in turn, and returns the path of the first.
func folderOf(t *testing.T, files ...string) string {
	folder := t.TempDir()
	for i := 0; i < len(files); i += 2 {
		if err := os.WriteFile(filepath.Join(folder, files[i]), []byte(files[i+1]), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return filepath.Join(folder, files[0])
}

const (
	twoImages = "\x00\x00\x08\x03\x00\x00\x00\x02\x00\x00\x00\x02\x00\x00\x00\x02\x00\x01\x02\xff\x04\x05\x06\x07"
	twoLabels = "\x00\x00\x08\x01\x00\x00\x00\x02\x09\x03"
	twoRead   = "[px_r1c1 px_r1c2 px_r2c1 px_r2c2] [0 1 2 255 4 5 6 7] "
)

func TestIDXOfEveryType(t *testing.T) {
	shape := []uint32{1, 2}
	for content, want := range map[string]string{
		idxOf(0x08, shape, []uint8{200, 1}):        "[200 1]",
		idxOf(0x09, shape, []int8{-100, 1}):        "[-100 1]",
		idxOf(0x0b, shape, []int16{-300, 258}):     "[-300 258]",
		idxOf(0x0c, shape, []int32{-70000, 65538}): "[-70000 65538]",
		idxOf(0x0d, shape, []float32{-1.5, 0.25}):  "[-1.5 0.25]",
		idxOf(0x0e, shape, []float64{0.1, 1e300}):  "[0.1 1e+300]",
	} {
		for _, file := range []string{content, gzipped(content)} {
			if got := summary(parse(file, Options{})); got != "[x1 x2] "+want+" [] [-1]" {
				t.Errorf("got %s, want %s", got, want)
			}
		}
	}
}

func TestIDXFindsItsLabels(t *testing.T) {
	for images, labels := range map[string]string{
		"train-images-idx3-ubyte.gz":                 "train-labels-idx1-ubyte.gz",
		"t10k-images.idx3-ubyte":                     "t10k-labels.idx1-ubyte",
		"t10k-images-idx3-ubyte":                     "t10k-labels.idx1-ubyte.gz",
		"emnist-balanced-train-images-idx3-ubyte.gz": "emnist-balanced-train-labels-idx1-ubyte.gz",
		"TRAIN_IMAGES.IDX":                           "train_labels.idx",
	} {
		other := idxOf(0x08, []uint32{2}, []uint8{1, 1})
		path := folderOf(t, images, gzipped(twoImages), labels, twoLabels, "a-labels-idx1-ubyte", other)
		if got := summary(Load(path)); got != twoRead+"[3 9] [1 0]" {
			t.Errorf("%s: got %s", images, got)
		}
	}
	alone := Must(Load(folderOf(t, "train-images-idx3-ubyte", twoImages, "t10k-labels-idx1-ubyte", twoLabels)))
	if got := summary(alone, nil); got != twoRead+"[] [-1 -1]" {
		t.Errorf("with another set's labels beside it, got %s", got)
	}
	wantNotes(t, alone, "format: IDX, with 2 × 2 images", "label-file option")
}

func TestIDXTakesTheOptions(t *testing.T) {
	path := folderOf(t, "images", twoImages, "labels", twoLabels)
	named := folderOf(t, "y.npy", npyOf("'<f8'", "False", "2,", 5, 6))
	for want, options := range map[string]Options{
		twoRead + "[] [-1 -1]":                                  {NoLabel: true},
		twoRead + "[5 6] [0 1]":                                 {LabelFile: named},
		twoRead + "[boot] [0 -1]":                               {Unlabeled: "3", Relabel: map[string]string{"9": "boot"}},
		"[px_r1c2 px_r2c1 px_r2c2] [1 2 255 5 6 7] [3 9] [1 0]": {Drop: []string{"1"}},
		"[x1 x2 x3 x4] [4 5 6 7] [3] [0]": {
			Features: naming.NumberedFeatures(4), MissingMarks: []string{"255"}, Missing: MissingDrop,
		},
	} {
		if got := summary(ReadFile(path, options)); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	rows := folderOf(t, "x.npy", npyOf("'<f8'", "False", "2, 2", 1, 2, 3, 4))
	if got := summary(ReadFile(rows, Options{LabelFile: named})); got != "[x1 x2] [1 2 3 4] [5 6] [0 1]" {
		t.Errorf("an .npy file with its labels gave %s", got)
	}
}

func TestIDXThatIsRefused(t *testing.T) {
	packed, zeros := gzipped(twoImages), make([]uint8, 20<<20)
	for _, c := range []struct{ images, labels, want string }{
		{twoImages[:len(twoImages)-1], twoLabels, "cut short: the shape [2 2 2] takes 8 bytes, but 7"},
		{twoImages[:9], twoLabels, "IDX header is cut short"},
		{packed[:len(packed)-9], twoLabels, "damaged or cut short"},
		{twoImages + "\n", twoLabels, "more than the shape [2 2 2]"},
		{gzipped(idxOf(0x08, []uint32{2, 2}, zeros)), twoLabels, "more than the shape [2 2]"},
		{twoLabels, twoImages, "it is a file of labels"},
		{twoImages, twoImages, "one value for each row"},
		{twoImages, twoLabels[:9], "the labels in labels: it is cut short"},
		{twoImages, "9\n3\n", "neither an IDX nor an .npy file"},
		{twoImages, idxOf(0x08, []uint32{3}, []uint8{1, 2, 3}), "it has 2 rows, but labels has 3 labels"},
		{idxOf(0x08, []uint32{0, 2, 2}, []uint8{}), twoLabels, "no rows"},
		{idxOf(0x0d, []uint32{2, 1}, []float32{1, float32(math.NaN())}), twoLabels, "row 2, column"},
		{idxOf(0x08, []uint32{math.MaxUint32, math.MaxUint32, math.MaxUint32, 9}, zeros[:4]), twoLabels, "limit bytes"},
		{gzipped(idxOf(0x08, []uint32{2e6, 28, 28}, zeros)), twoLabels, "limit cells"},
	} {
		_, err := Load(folderOf(t, "images", c.images, "labels", c.labels))
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	_, err := ReadFile(folderOf(t, "images", twoImages), Options{LabelFile: filepath.Join(t.TempDir(), "lost")})
	if err == nil || !strings.Contains(err.Error(), "the labels in lost") || errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a missing file of labels gave %v", err)
	}
	_, err = parse(clean, Options{LabelFile: "labels"})
	if err == nil || !strings.Contains(err.Error(), "does not apply") {
		t.Errorf("a CSV file with a file of labels gave %v", err)
	}
}

func TestIDXTakesLittleMemoryBeyondItsMatrix(t *testing.T) {
	const rows = 4000
	path := folderOf(t, "images", idxOf(0x08, []uint32{rows, 28, 28}, make([]uint8, rows*784)))
	if used := allocated(func() { Must(Load(path)) }); used > 8*rows*784*13/10 {
		t.Errorf("a matrix of %d bytes took %d", 8*rows*784, used)
	}
}

func TestImagesAreKnownByTheirNames(t *testing.T) {
	for names, want := range map[string]Image{
		"pixel1 pixel2 pixel3 pixel4":             {2, 2, 1},
		"pixel0 pixel1 pixel2 pixel3":             {2, 2, 1},
		"pixel_0_0 pixel_0_1 pixel_0_2 pixel_0_3": {1, 4, 1},
		"1x1 1x2 2x1 2x2 3x1 3x2":                 {3, 2, 1},
		"1x1 2x1 1x2 2x2":                         {},
		"pixel1 pixel2 pixel3 pixel4 pixel5":      {},
		"pixel2 pixel1 pixel3 pixel4":             {},
		"x1 x2 x3 x4":                             {},
		"a b c px_r4000000000c4000000000":         {},
	} {
		if got, found := ImageOf(strings.Fields(names)); got != want || found != (want != Image{}) {
			t.Errorf("%s: got %v, want %v", names, got, want)
		}
	}
	plain := Must(New[int](mat.NewDense(1, 12, nil), nil))
	for _, want := range []Image{{3, 4, 1}, {2, 2, 3}} {
		if got, _ := ImageOf(Must(plain.AsImages(want.Height, want.Width)).Features); got != want || plain.Features[0] != "x1" {
			t.Errorf("got %v, want %v", got, want)
		}
	}
	for _, sides := range [][2]int{{5, 2}, {-3, -4}, {0, 0}} {
		if _, err := plain.AsImages(sides[0], sides[1]); err == nil {
			t.Errorf("12 features were taken for %v pixels", sides)
		}
	}
	colour := Must(parse(idxOf(0x08, []uint32{1, 2, 1, 3}, make([]uint8, 6)), Options{}))
	if got := strings.Join(colour.Features[2:4], ", "); got != "px_r1c1 blue, px_r2c1 red" {
		t.Errorf("colours are named %s", got)
	}
}

func TestImagesAlignWithOtherSpellingsButNotOtherSizes(t *testing.T) {
	images := Must(parse(twoImages, Options{}))
	for _, names := range []string{"x1 x2 x3 x4", "pixel0 pixel1 pixel2 pixel3"} {
		other := *images
		other.Features = strings.Fields(names)
		if !mat.Equal(Must(Align(images, other.Features)), images) || !mat.Equal(Must(Align(&other, images.Features)), images) {
			t.Errorf("%s were not matched by position", names)
		}
	}
	_, err := Align(images, []string{"px_r1c1", "px_r1c2"})
	_, other := Align(Must(parse(idxOf(0x08, []uint32{1, 3, 3}, make([]uint8, 9)), Options{})), images.Features)
	if err == nil || other == nil || other.Error() != "the rows are 3 × 3 images, but 2 × 2 images are needed" {
		t.Errorf("images of another size gave %v and %v", err, other)
	}
}
