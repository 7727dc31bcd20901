package interp

// Limit leaves a session as few steps as one statement can have.
func (s *Session) Limit() { s.steps = stepsPerStatement }
