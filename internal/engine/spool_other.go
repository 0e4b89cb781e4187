//go:build !linux

package engine

import "os"

func newSpool() (*os.File, error) { return newUnlinkedFile() }
