package objects

import (
	"context"
	"math/bits"

	"gonum.org/v1/gonum/mat"

	"github.com/goodsim/goodsim/simlearn/internal/parallel"
)

// The Levenshtein distance, by the method of Myers, "A Fast Bit-Vector Algorithm for Approximate String Matching Based
// on Dynamic Programming". A column of the table is two bit vectors, for where it rises and where it falls by 1.
// Short patterns share a word, with a zero bit between them that stops carries, and a long one takes several.

// places says, for each letter, at which bits of some words the patterns have it.
type places struct {
	words int
	latin []uint64 // for the first 256 letters, and then one that no pattern has
	other map[rune][]uint64
}

const latinLetters = 256

func newPlaces(words int) places {
	return places{words: words, latin: make([]uint64, (latinLetters+1)*words)}
}

func (p *places) of(letter rune) []uint64 {
	if letter >= latinLetters {
		if found := p.other[letter]; found != nil {
			return found
		}
		letter = latinLetters
	}
	return p.latin[int(letter)*p.words:][:p.words]
}

func (p *places) set(letter rune, bit int) {
	if letter >= latinLetters && p.other[letter] == nil {
		if p.other == nil {
			p.other = map[rune][]uint64{}
		}
		p.other[letter] = make([]uint64, p.words)
	}
	p.of(letter)[bit/64] |= 1 << (bit % 64)
}

// editRow compares one pattern of any length with some texts.
func editRow(ctx context.Context, dst []float64, x *item, ys []*item) error {
	words := len(x.letters)/64 + 1
	p, rises, falls := newPlaces(words), make([]uint64, words), make([]uint64, words)
	for bit, letter := range x.letters {
		p.set(letter, bit)
	}
	for j, y := range ys {
		if words > 1 && ctx.Err() != nil {
			return ctx.Err()
		}
		for w := range words {
			rises[w], falls[w] = ^uint64(0), 0
		}
		for _, letter := range y.letters {
			advanceLong(rises, falls, p.of(letter))
		}
		last := uint64(1)<<(len(x.letters)%64) - 1
		rises[words-1], falls[words-1] = rises[words-1]&last, falls[words-1]&last
		distance := len(y.letters)
		for w := range words {
			distance += bits.OnesCount64(rises[w]) - bits.OnesCount64(falls[w])
		}
		dst[j] = float64(distance)
	}
	return nil
}

// advanceLong moves a column of several words on by one letter, which matches at the given bits.
func advanceLong(rises, falls, matches []uint64) {
	riseIn, fallIn := uint64(1), uint64(0) // along the row above a word
	for w, match := range matches {
		rise, fall := rises[w], falls[w]
		vertical := match | fall
		match |= fallIn
		horizontal := (match&rise + rise) ^ rise | match
		up, down := fall|^(horizontal|rise), rise&horizontal
		upShifted, downShifted := up<<1|riseIn, down<<1|fallIn
		riseIn, fallIn = up>>63, down>>63
		rises[w], falls[w] = downShifted|^(vertical|upShifted), upShifted&vertical
	}
}

// packWords is how many words of patterns a text passes over at once.
const packWords = 16

// pack is consecutive short patterns.
type pack struct {
	places
	first    int               // the number of its first pattern
	patterns []patternBits     // in order
	starts   [packWords]uint64 // the first bit of each pattern
	used     [packWords]uint64
}

type patternBits struct {
	word int
	mask uint64
}

// packsOf leaves the bits of a long pattern empty, and lists those.
func packsOf(patterns []*item) (packs []*pack, long []int) {
	var p *pack
	bit := 64 * packWords
	for number, pattern := range patterns {
		letters := pattern.letters
		if len(letters) > 63 {
			letters, long = nil, append(long, number)
		}
		if bit%64+len(letters) > 64 {
			bit += 64 - bit%64
		}
		if bit >= 64*packWords {
			p, bit = &pack{places: newPlaces(packWords), first: number}, 0
			packs = append(packs, p)
		}
		word, mask := bit/64, (uint64(1)<<len(letters)-1)<<(bit%64)
		p.patterns = append(p.patterns, patternBits{word, mask})
		p.starts[word], p.used[word] = p.starts[word]|1<<(bit%64), p.used[word]|mask
		for at, letter := range letters {
			p.set(letter, bit+at)
		}
		bit += len(letters)
		if len(letters) == 0 || bit%64 != 0 { // a word's end stops carries too
			bit++
		}
	}
	return packs, long
}

// distances writes that of a text to each of the patterns.
func (p *pack) distances(dst []float64, text []rune) {
	rises, falls := p.used, [packWords]uint64{}
	for _, letter := range text {
		matches := (*[packWords]uint64)(p.of(letter))
		for w := range packWords {
			match, rise, fall := matches[w], rises[w], falls[w]
			vertical := match | fall
			horizontal := (match&rise + rise) ^ rise | match
			up := (fall|^(horizontal|rise))<<1 | p.starts[w]
			rises[w] = ((rise&horizontal)<<1 | ^(vertical | up)) & p.used[w]
			falls[w] = up & vertical
		}
	}
	dst = dst[:len(p.patterns)]
	for j, pattern := range p.patterns {
		w := pattern.word % packWords
		dst[j] = float64(len(text) + bits.OnesCount64(rises[w]&pattern.mask) - bits.OnesCount64(falls[w]&pattern.mask))
	}
}

func editMatrix(ctx context.Context, xs, ys []*item) ([]float64, error) {
	const rowsAtOnce = 64 // over which a pack stays in the cache
	distances := mat.NewDense(len(xs), len(ys), nil)
	packs, long := packsOf(ys)
	err := parallel.Ranges(ctx, len(xs), rowsAtOnce, func(from, to int) error {
		for _, p := range packs {
			for i := from; i < to; i++ {
				p.distances(distances.RawRowView(i)[p.first:], xs[i].letters)
			}
			if err := ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return distances.RawMatrix().Data, parallel.For(ctx, len(long), func(at int) error {
		column := make([]float64, len(xs))
		err := editRow(ctx, column, ys[long[at]], xs)
		distances.SetCol(long[at], column)
		return err
	})
}
