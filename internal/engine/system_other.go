//go:build !linux

package engine

import "os"

func newSpool() (*os.File, error) { return newUnlinkedFile() }

func offer(content []byte) (path string, withdraw func(), err error) {
	return offerThroughPipes(content)
}

func engineProcess(started int) int { return started }
