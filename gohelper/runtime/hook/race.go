//go:build go1.21 && race

package hook

// raceDetector would report the hook's own looks at shared memory as races.
const raceDetector = true
