package config

// MayWrite reports whether the apply may write a file, so that what it holds now shows nothing.
func (c *Config) MayWrite(path string) (may bool) {
	c.Sketching(func() { may = c.mayWrite(path) })
	return may
}
