// Package engine runs OpenTofu or Terraform, which own the providers, the state and its locks.
//
// It is the whole boundary with that program, which comes in two products and many releases, and may
// stand behind a wrapper. The rest of firn asks this package, and compares neither versions nor text:
//
//   - What a release can do is the table in abilities.go. Ask Release.Can.
//   - What its messages mean is the table in wording.go. Each Diagnostic has a Kind, and some a Subject.
//   - Whether a plan changes anything comes from what it lists, never from an exit code (changes.go).
//   - Variables reach it by a path that is on no disk (variables.go).
//   - What it says reaches the user without the secrets that firn knows (secrets.go).
//   - It outlives firn, so that an apply never loses its state (process.go).
package engine
