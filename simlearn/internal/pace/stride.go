package pace

import "time"

// Stride is how many rows to hand a backend at a time. It starts at what suits one CPU thread, and grows
// where that takes next to no time, as on a GPU. No result may depend on it.
type Stride struct {
	Least, Most int
	rows        int
	began       time.Time
}

// Next returns the rows of the next piece of work, going by the time since it was last called.
func (s *Stride) Next() int {
	switch took := time.Since(s.began); {
	case took < 100*time.Millisecond:
		s.rows = min(2*s.rows, s.Most)
	case took > time.Second:
		s.rows /= 2
	}
	s.rows, s.began = max(s.rows, s.Least), time.Now()
	return s.rows
}
