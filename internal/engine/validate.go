package engine

import "context"

// Validate has the engine check the configuration by itself, with no state and no credentials.
// Its errors come as a *Failure.
func (s *Session) Validate(ctx context.Context) error {
	_, err := s.query(ctx, s.pool.Lease, s.withVariables([]string{"validate"}, "-no-color", "-no-tests"), "")
	return err
}
