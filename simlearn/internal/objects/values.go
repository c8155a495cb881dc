package objects

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"reflect"
	"sync"
)

// function is the user's similarity, on values of one type.
type function struct {
	call   func(x, y any) float64
	decode func(text []byte) (any, error)
	of     reflect.Type
}

const valueDigestSize = sha256.Size

// NewValues keeps the values. It compares each with the next, so that a hash of them tells of an edit to the function too.
func NewValues[T any](values []T, similarity func(x, y T) float64) (*Set, error) {
	if similarity == nil {
		return nil, errors.New("the similarity function is nil")
	}
	s := &Set{kind: Values, own: &function{of: reflect.TypeFor[T]()}}
	s.own.call = func(x, y any) float64 {
		left, _ := x.(T) // a nil interface is no T, and is its zero value
		right, _ := y.(T)
		return similarity(left, right)
	}
	s.own.decode = func(text []byte) (any, error) {
		var value T
		err := json.Unmarshal(text, &value)
		return value, err
	}
	for _, value := range values {
		s.items = append(s.items, &item{value: value})
	}
	for row, it := range s.items {
		next := s.items[(row+1)%len(s.items)]
		toNext, err := s.own.between(it, next)
		if err != nil {
			return nil, fmt.Errorf("rows %d and %d: %w", row, (row+1)%len(s.items), err)
		}
		text, _ := json.Marshal(it.value) // a value that JSON lacks is known by its similarity alone
		digest := sha256.Sum256(text)
		it.next, it.toNext, it.digest = next, toNext, binary.LittleEndian.AppendUint64(digest[:], math.Float64bits(toNext))
	}
	return s, nil
}

func (f *function) between(x, y *item) (similarity float64, err error) {
	if x.next == y {
		return x.toNext, nil
	}
	defer func() { // on a worker goroutine nobody else could recover
		if cause := recover(); cause != nil {
			err = fmt.Errorf("the similarity function panicked: %v", cause)
		}
	}()
	similarity = f.call(x.value, y.value)
	if !(math.Abs(similarity) <= largest) {
		return 0, fmt.Errorf("the similarity function gave %v; keep it near [−1, 1]", similarity)
	}
	return similarity, nil
}

// SameType reports whether two sets of values can be compared.
func SameType(x, y *Set) error {
	if x.own != nil && y.own != nil && x.own.of != y.own.of {
		return fmt.Errorf("values of the type %v cannot be compared with those of %v", x.own.of, y.own.of)
	}
	return nil
}

// stored is values from a file, which wait for the function that comes with the rows to compare them with.
type stored struct {
	Type   string            `json:"type"`
	Values []json.RawMessage `json:"values"`
	// Checks are the similarities of the first few values, each to the next.
	Checks  []float64 `json:"checks"`
	Digests [][]byte  `json:"digests"`

	mu      sync.Mutex
	boundTo *function
	bound   []*item
}

// store also makes sure that the values come back as the function knows them.
func store(s *Set) (*stored, error) {
	const mostChecks = 32
	if s.saved != nil {
		return s.saved.pick(s.items), nil
	}
	saved := &stored{Type: s.own.of.String()}
	for row, it := range s.items {
		text, err := json.Marshal(it.value)
		if err != nil {
			return nil, fmt.Errorf("a %s cannot be saved as JSON: %w", saved.Type, err)
		}
		saved.Values, saved.Digests = append(saved.Values, text), append(saved.Digests, it.digest)
		if row < mostChecks {
			check, err := s.own.between(it, s.items[(row+1)%len(s.items)])
			if err != nil {
				return nil, err
			}
			saved.Checks = append(saved.Checks, check)
		}
	}
	if _, err := saved.bind(s.own); err != nil {
		return nil, fmt.Errorf("a %s loses something when saved as JSON; export its fields, or give it MarshalJSON and UnmarshalJSON", saved.Type)
	}
	return saved, nil
}

// pick keeps the checks that still stand between neighbours.
func (s *stored) pick(items []*item) *stored {
	picked := &stored{Type: s.Type}
	for row, it := range items {
		picked.Values, picked.Digests = append(picked.Values, s.Values[it.column]), append(picked.Digests, it.digest)
		isNext := items[(row+1)%len(items)].column == (it.column+1)%len(s.Values)
		if isNext && len(picked.Checks) == row && it.column < len(s.Checks) {
			picked.Checks = append(picked.Checks, s.Checks[it.column])
		}
	}
	return picked
}

// bind decodes the values for a function, and checks that it is the one they were saved with.
func (s *stored) bind(f *function) ([]*item, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.boundTo == f {
		return s.bound, nil
	}
	items := make([]*item, len(s.Values))
	for row, text := range s.Values {
		value, err := f.decode(text)
		if err != nil {
			return nil, fmt.Errorf("the model holds values of the type %s, and the rows are of %v", s.Type, f.of)
		}
		items[row] = &item{value: value}
	}
	for row, then := range s.Checks {
		now, err := f.between(items[row], items[(row+1)%len(items)])
		if err != nil {
			return nil, err
		}
		if math.Abs(now-then) > 1e-9*max(math.Abs(now), math.Abs(then))+1e-300 {
			return nil, fmt.Errorf("the model was fitted with another function: for two of its values that gave %v, and this one gives %v", then, now)
		}
	}
	s.boundTo, s.bound = f, items
	return items, nil
}

// live returns the values with the function that is to compare others with them.
func (s *Set) live(others *Set) (*Set, error) {
	if s.saved == nil {
		return s, SameType(others, s)
	}
	if others.own == nil {
		return nil, errors.New("saved values can be compared only with rows from dataset.NewValues, which bring the function")
	}
	bound, err := s.saved.bind(others.own)
	if err != nil {
		return nil, err
	}
	live := &Set{kind: Values, own: others.own}
	for _, it := range s.items {
		live.items = append(live.items, bound[it.column])
	}
	return live, nil
}
