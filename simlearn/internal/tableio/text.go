package tableio

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// blockSize lets a block stay in a core's cache while it is parsed.
const blockSize = 128 << 10

var errChanged = errors.New("the file changed while it was being read; try again")

// textFile is text cut into blocks of whole lines. Only the blocks being parsed are in memory.
type textFile struct {
	content  *io.SectionReader
	blocks   []block
	encoding encoding
	head     string // enough of the first lines to tell the format and layout
	buffers  sync.Pool
}

type block struct {
	offset, size     int64
	firstLine, lines int
	isASCII          bool
}

// textOf is [surveyText] under the options that name an encoding and skip lines.
func textOf(content *io.SectionReader, options Options) (*textFile, error) {
	var err error
	if options.Encoding != "" {
		content, err = decodeAs(options.Encoding, content)
	}
	if err != nil {
		return nil, err
	}
	file, err := surveyText(content, options.Limits)
	if err != nil || options.Skip == 0 {
		return file, err
	}
	text, err := file.whole()
	if err != nil {
		return nil, err
	}
	lines := strings.SplitN(text, "\n", options.Skip+1)
	if len(lines) <= options.Skip || lines[options.Skip] == "" {
		return nil, fmt.Errorf("no line is left once %d are skipped", options.Skip)
	}
	// Blank lines take their place, so that the others keep their numbers.
	rest := strings.NewReader(strings.Repeat("\n", options.Skip) + lines[options.Skip])
	return surveyText(io.NewSectionReader(rest, 0, rest.Size()), options.Limits)
}

// surveyText finds the encoding and the blocks, and checks the length of each line.
func surveyText(content *io.SectionReader, limits Limits) (t *textFile, err error) {
	t = &textFile{content: content}
	t.buffers.New = func() any { return new([]byte) }
	t.content, t.encoding, err = pastUTF16(content)
	if err != nil {
		return nil, err
	}
	next := block{firstLine: 1, offset: markSize(t.content)}
	buffer := t.buffers.Get().(*[]byte)
	for next.offset < t.content.Size() {
		raw, err := t.wholeLines(next.offset, buffer, limits.LineBytes)
		if err != nil {
			return nil, err
		}
		if at := bytes.IndexByte(raw, 0); at >= 0 {
			return nil, errNUL(opening(t.content), string(raw[:at]), next.firstLine)
		}
		next.size, next.isASCII = int64(len(raw)), isASCII(raw)
		if !next.isASCII {
			t.encoding.see(raw)
		}
		raw = withLineFeeds(raw)
		if err := checkLines(raw, next.firstLine, limits.LineBytes); err != nil {
			return nil, err
		}
		next.lines = bytes.Count(raw, []byte{'\n'})
		t.blocks = append(t.blocks, next)
		next = block{offset: next.offset + next.size, firstLine: next.firstLine + next.lines}
	}
	t.buffers.Put(buffer)
	return t, t.readHead()
}

// errNUL tells a stray NUL byte from a file that is no text. It takes the file's start, and the lines from first up to the byte.
func errNUL(start, before string, first int) error {
	isControl := func(c rune) bool { return c < ' ' && !strings.ContainsRune("\t\r\n", c) }
	header, _, _ := strings.Cut(start, "\n")
	if strings.ContainsFunc(before+header, isControl) || first == 1 && !strings.Contains(before, "\n") {
		return errors.New("not a text file, nor .npy, .npz or .xlsx, nor IDX; save the table as CSV")
	}
	place := fmt.Sprint("line ", first+strings.Count(before, "\n"))
	if at := strings.IndexAny(header, ",;\t|"); at >= 0 {
		names := strings.Split(header, header[at:at+1])
		column := strings.Count(before[strings.LastIndexByte(before, '\n')+1:], header[at:at+1])
		if column < len(names) && !looksNumeric(trimCell(names[column])) {
			place += ", column " + naming.Quoted(trimCell(names[column]))
		}
	}
	return errors.New(place + ": there is a NUL byte, which text does not have; remove it, or if this is not a text file, save the table as CSV")
}

func (t *textFile) readAt(offset, size int64, buffer *[]byte) ([]byte, error) {
	*buffer = slices.Grow((*buffer)[:0], int(size)+1) // with room for a last line feed
	_, err := t.content.ReadAt((*buffer)[:size], offset)
	if errors.Is(err, io.EOF) {
		err = errChanged
	}
	return (*buffer)[:size], err
}

// wholeLines reads about a block, up to the end of a line unless that is too long.
func (t *textFile) wholeLines(offset int64, buffer *[]byte, longest int) ([]byte, error) {
	left := t.content.Size() - offset
	for size := int64(blockSize); ; size = min(2*size-2, int64(longest)) + 2 {
		raw, err := t.readAt(offset, min(size, left), buffer)
		if err != nil || size >= left {
			return raw, err
		}
		end := bytes.LastIndexByte(raw, '\n')
		if end < 0 {
			end = bytes.LastIndexByte(raw[:size-1], '\r') // a line feed may follow the last byte
		}
		if end >= 0 {
			return raw[:end+1], nil
		}
		if size-1 > int64(longest) {
			return raw, nil
		}
	}
}

func checkLines(text []byte, number, longest int) error {
	if len(text) <= longest {
		return nil
	}
	for line := range bytes.Lines(text) {
		if len(line)-1 > longest {
			return overLimit(fmt.Sprintf("line %d has at least %d bytes", number, len(line)-1), "line_bytes", longest)
		}
		number++
	}
	return nil
}

// withLineFeeds ends every line, also the last, with one line feed. It works in place.
func withLineFeeds(text []byte) []byte {
	text = bytes.TrimRight(text, "\x1a") // the end-of-file mark of DOS programs
	if at := bytes.IndexByte(text, '\r'); at >= 0 {
		done, rest := text[:at], text[at:]
		for len(rest) > 0 {
			if rest[0] = '\n'; len(rest) > 1 && rest[1] == '\n' {
				rest = rest[1:]
			}
			if at = bytes.IndexByte(rest, '\r'); at < 0 {
				at = len(rest)
			}
			done, rest = append(done, rest[:at]...), rest[at:]
		}
		text = done
	}
	if len(text) == 0 || text[len(text)-1] != '\n' {
		text = append(text, '\n')
	}
	return text
}

// use calls parse with a block as UTF-8 in which each line ends with a line feed.
// The memory is reused afterwards, so parse must clone any part that it keeps.
func (t *textFile) use(b block, parse func(text string) error) error {
	buffer := t.buffers.Get().(*[]byte)
	defer t.buffers.Put(buffer)
	text, err := t.readAt(b.offset, b.size, buffer)
	text = withLineFeeds(text)
	if err == nil && !b.isASCII {
		text, err = t.encoding.decode(text)
	}
	if err != nil {
		return err
	}
	return parse(unsafe.String(unsafe.SliceData(text), len(text)))
}

// whole returns a copy of all lines.
func (t *textFile) whole() (whole string, err error) {
	if len(t.blocks) == 0 {
		return "", nil
	}
	err = t.use(joined(t.blocks), func(lines string) error {
		whole = strings.Clone(lines)
		return nil
	})
	return whole, err
}

// eachLine calls parse with each line of a block, trimmed, that is neither blank nor a comment.
func (t *textFile) eachLine(b block, comment byte, parse func(number int, line string) error) error {
	return t.use(b, func(text string) error {
		number := b.firstLine
		for line := range strings.Lines(text) {
			if line = trimCell(line); line != "" && line[0] != comment {
				if err := parse(number, line); err != nil {
					return err
				}
			}
			number++
		}
		return nil
	})
}

func (t *textFile) readHead() error {
	var head strings.Builder
	wanted := sampleRows + 50 // lines with content, leaving room for titles
	for i := 0; i < len(t.blocks) && wanted > 0; i++ {
		err := t.use(t.blocks[i], func(text string) error {
			end := 0
			for line := range strings.Lines(text) {
				end += len(line)
				if line = strings.TrimLeft(line, " \t,;|\"\n"); line != "" && line[0] != '#' && line[0] != '%' {
					if wanted--; wanted == 0 {
						break
					}
				}
			}
			head.WriteString(text[:end])
			return nil
		})
		if err != nil {
			return err
		}
	}
	t.head = head.String()
	return nil
}

// joined returns consecutive blocks as one.
func joined(blocks []block) block {
	all := blocks[0]
	for _, b := range blocks[1:] {
		all.size, all.lines, all.isASCII = all.size+b.size, all.lines+b.lines, all.isASCII && b.isASCII
	}
	return all
}
