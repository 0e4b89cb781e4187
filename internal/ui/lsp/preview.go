package lsp

import (
	"context"
	"time"
)

// previewLimit is how long the previews of a project's NixOS systems may take.
const previewLimit = 5 * time.Minute

// startPreview previews a project's saved files, unless that is done. It takes seconds, so typing neither
// starts nor stops it, and its diagnostics stay until the next save.
func (s *server) startPreview(p *project) {
	if p.previewIsCurrent || s.Preview == nil {
		return
	}
	ctx, cancel := context.WithTimeout(s.ctx, previewLimit)
	p.previewIsCurrent, p.cancelPreview = true, cancel
	s.analyses.Go(func() {
		defer cancel()
		found, err := s.Preview(ctx, p.dir)
		s.mutex.Lock()
		defer s.mutex.Unlock()
		if err == nil && ctx.Err() == nil {
			p.previewed = found
			s.publishAll(p)
		}
	})
}

// forgetPreview is called when files have changed on disk.
func (p *project) forgetPreview() {
	if p.previewIsCurrent {
		p.cancelPreview()
	}
	p.previewIsCurrent = false
}
