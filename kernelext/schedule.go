package kernelext

import "time"

var saveInterval = 3 * time.Second // a variable, so that tests need not wait

// workPerSave spaces out slow saves, so that they take at most a twentieth of the time.
const workPerSave = 19

// schedule says when a run that is on a long move saves itself next.
type schedule struct{ due time.Time }

// wait puts off the next save, after one that took so long.
func (s *schedule) wait(cost time.Duration) {
	s.due = time.Now().Add(max(saveInterval, workPerSave*cost))
}

func (s *schedule) ifDue(save func() error) error {
	start := time.Now()
	if start.Before(s.due) {
		return nil
	}
	err := save()
	s.wait(time.Since(start))
	return err
}
