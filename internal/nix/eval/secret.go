package eval

// HasReadSecret reports whether the Resolve in progress has read a sensitive value.
func (ev *Evaluator) HasReadSecret() bool {
	k := ev.innermost
	return k != nil && k.Redact != nil && k.Redact()
}
