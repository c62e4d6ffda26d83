package asynclog

import (
	"sync"
	"time"
)

// Queue runs jobs in order, on a goroutine that lives only while some wait. Its zero value is ready.
type Queue struct {
	mu   sync.Mutex
	jobs []func()
	// drained is closed when the goroutine ends, and is nil while none runs.
	drained chan struct{}
}

// Add reports false, and drops job, if limit jobs are waiting.
func (q *Queue) Add(limit int, job func()) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) >= limit {
		return false
	}
	if q.jobs = append(q.jobs, job); q.drained == nil {
		q.drained = make(chan struct{})
		go func() {
			for job := q.next(); job != nil; job = q.next() {
				job()
			}
		}()
	}
	return true
}

// IsEmpty reports whether no job waits behind the one that runs.
func (q *Queue) IsEmpty() bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.jobs) == 0
}

// Flush waits until all jobs have run, or for at most limit.
func (q *Queue) Flush(limit time.Duration) {
	q.mu.Lock()
	drained := q.drained
	q.mu.Unlock()
	if drained != nil {
		select {
		case <-drained:
		case <-time.After(limit):
		}
	}
}

func (q *Queue) next() (job func()) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if len(q.jobs) == 0 {
		close(q.drained)
		q.drained = nil
		return nil
	}
	job, q.jobs = q.jobs[0], q.jobs[1:]
	return job
}
