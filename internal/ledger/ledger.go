// Package ledger reuses the results of jobs from one run to the next, for as
// long as nothing that a job read has changed.
//
// A job notes each question that it asks about the project. The next run asks
// the same questions again, and repeats only the jobs whose answers differ. An
// answer may come in parts, such as the functions of a file, so that an edit
// costs only the jobs that read that part. The spans in a result that is reused
// move with the text.
//
// A nil *Ledger runs every job.
package ledger

import (
	"sync"

	"github.com/rlsvet/rlsvet/internal/cache"
)

// A Question is something that jobs ask about a subject, such as a file.
type Question struct {
	// Version changes whenever the answer does.
	Version func(subject string) string
	// Parts divides the answer, so that a job can depend on less than all of it.
	// Without it there is one part, named "".
	Parts func(subject string) []Part
}

// A Ledger is safe for concurrent use.
type Ledger struct {
	cache     *cache.Cache
	name      string
	key       cache.Key
	questions []Question

	// earlier are the jobs of the last run, and changes what has happened since.
	earlier map[string]job
	changes changes

	mu      sync.Mutex
	answers []answer
	asked   map[topic]bool
	jobs    []job
	dirty   bool
}

// A book is what one run leaves for the next.
type book struct {
	answers []answer
	jobs    []job
}

// A topic is one question, by its index, about one subject.
type topic struct {
	question int
	subject  string
}

type answer struct {
	topic
	version string
	parts   string
}

type job struct {
	name   string
	read   marks
	result string
}

// Open returns the ledger that the last run left under a name. The key must stand
// for all that jobs depend on beyond their names and the questions.
func Open(c *cache.Cache, name string, key cache.Key, questions []Question) *Ledger {
	if c == nil {
		return nil
	}
	last, _ := cache.Kept[book](c, name, key)
	l := &Ledger{
		cache: c, name: name, key: key, questions: questions,
		earlier: make(map[string]job, len(last.jobs)), answers: make([]answer, 0, len(last.answers)),
	}
	for _, j := range last.jobs {
		l.earlier[j.name] = j
	}
	for _, a := range last.answers {
		if version := questions[a.question].Version(a.subject); version != a.version {
			now := l.answer(a.topic, version)
			l.changes.add(a, now)
			a, l.dirty = now, true
		}
		l.answers = append(l.answers, a)
	}
	return l
}

// IsEmpty reports whether every job will have to run.
func (l *Ledger) IsEmpty() bool { return l == nil || len(l.earlier) == 0 }

// Do returns the result of a job, which is the caller's to change. Its name
// must stand for its arguments, and package codec must be able to encode it.
func Do[T any](l *Ledger, name string, run func(*Reading) T) T {
	if l == nil {
		return run(nil)
	}
	if j, found := l.earlier[name]; found && !j.read.hasAny(l.changes.parts) {
		if result, ok := restore[T](&j, l.changes.moved); ok {
			l.keep(j, nil)
			return result
		}
	}
	reading := &Reading{noted: map[note]bool{}}
	result := run(reading)
	if data, err := encode(result); err == nil {
		l.keep(job{name, reading.marks(), data}, reading)
	}
	return result
}

// restore decodes a job's result, and brings the spans in both up to date.
func restore[T any](j *job, moved []movedFile) (result T, ok bool) {
	result, err := decode[T](j.result)
	if err != nil {
		return result, false
	}
	shifted := false
	for _, file := range moved {
		if j.read.has(file.mark) {
			if shifted = true; !file.shift(&result) {
				return result, false
			}
		}
	}
	if shifted {
		j.result, err = encode(result)
	}
	return result, err == nil
}

// keep enters a job, with the answers to what it was the first to ask.
func (l *Ledger) keep(j job, fresh *Reading) {
	var answers []answer
	for _, t := range l.firstAsked(fresh) {
		answers = append(answers, l.answer(t, l.questions[t.question].Version(t.subject)))
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.jobs, l.answers, l.dirty = append(l.jobs, j), append(l.answers, answers...), l.dirty || fresh != nil
}

func (l *Ledger) firstAsked(r *Reading) (topics []topic) {
	if r == nil {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.asked == nil {
		l.asked = make(map[topic]bool, len(l.answers))
		for _, a := range l.answers {
			l.asked[a.topic] = true
		}
	}
	for n := range r.noted {
		if !l.asked[n.topic] {
			l.asked[n.topic], topics = true, append(topics, n.topic)
		}
	}
	return topics
}

func (l *Ledger) answer(t topic, version string) answer {
	a := answer{topic: t, version: version}
	if divide := l.questions[t.question].Parts; divide != nil {
		a.parts = pack(t, divide(t.subject))
	}
	return a
}

// Close stores this run's jobs for the next. Do must not be called afterwards.
func (l *Ledger) Close() {
	if l != nil && l.dirty {
		cache.Keep(l.cache, l.name, l.key, book{l.answers, l.jobs})
	}
}
