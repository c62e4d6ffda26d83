package counterstore

import "math"

// Change is one of the writes of segment.Store.
type Change func(*Record) error

// Advance is the change that segment.Store.Advance makes.
func Advance(amount int64) Change {
	return func(record *Record) error {
		if record.Next > math.MaxInt64-amount {
			return ErrExhausted
		}
		record.Next += amount
		return nil
	}
}

// Reshape is the change that segment.Store.Reshape makes.
func Reshape(old, shape string) Change {
	return func(record *Record) error {
		if record.Shape == old {
			record.Shape = shape
		}
		return nil
	}
}

// SetStep is the change that segment.StepSetter makes.
func SetStep(step int64) Change {
	return func(record *Record) error {
		record.Step = step
		return nil
	}
}
