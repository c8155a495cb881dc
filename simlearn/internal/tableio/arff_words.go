package tableio

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goodsim/goodsim/simlearn/internal/naming"
)

// arffWords cuts a line of an ARFF file into names and values. After a fault it yields nothing.
type arffWords struct {
	rest string
	err  error
}

// atEnd passes over white space, and reports whether nothing but a comment is left.
func (w *arffWords) atEnd() bool {
	for w.rest != "" && w.rest[0] <= ' ' {
		w.rest = w.rest[1:]
	}
	return w.err != nil || w.rest == "" || w.rest[0] == '%'
}

// take passes over a comma or a brace, if that is next.
func (w *arffWords) take(mark byte) bool {
	if w.atEnd() || w.rest[0] != mark {
		return false
	}
	w.rest = w.rest[1:]
	return true
}

// next returns a word, bare or in either kind of quotes.
func (w *arffWords) next() (word string, isQuoted bool) {
	if w.atEnd() {
		if w.err == nil {
			w.err = errors.New("the line ends too soon; a value or a closing brace is missing, and a value with % needs quotes")
		}
		return "", false
	}
	if w.rest[0] == '\'' || w.rest[0] == '"' {
		return w.inQuotes(), true
	}
	end := 0
	for ; end < len(w.rest); end++ {
		if c := w.rest[end]; c <= ' ' || c == ',' || c == '%' || c == '{' || c == '}' {
			break
		}
	}
	if end == 0 {
		w.err = fmt.Errorf("a value is missing before %s; write ? for an unknown one", naming.Quoted(w.rest))
	}
	word, w.rest = w.rest[:end], w.rest[end:]
	return word, false
}

func (w *arffWords) inQuotes() string {
	var word strings.Builder
	for at := 1; at < len(w.rest); at++ {
		c := w.rest[at]
		if c == w.rest[0] {
			w.rest = w.rest[at+1:]
			return word.String()
		}
		if c == '\\' && at+1 < len(w.rest) {
			at++
			c = w.rest[at]
			if control := strings.IndexByte("nrt", c); control >= 0 {
				c = "\n\r\t"[control]
			}
		}
		word.WriteByte(c)
	}
	w.err = errors.New(`a quote is not closed; close it, and write a quote inside a value as \'`)
	return ""
}
