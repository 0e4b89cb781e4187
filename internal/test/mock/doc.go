// Package mock serves any provider from its schema, with the values that a test gives.
//
// An object's state is a pure function of its configuration, its address and the mocks: each computed
// attribute that the configuration leaves null gets the strongest mock that names it, or else a stable
// value of its type (values.go). A plan to create the object has unknowns in those places.
//
// The protocol does not tell a provider which object it is asked about. The engine does say so in its
// output, just before it asks. So it runs with one request at a time, and a Desk pairs each request
// with the announcement before it. That needs no change to the configuration, and reaches every
// instance in every module.
//
// A test's mocks are a tree of Nodes, which note what has looked at them. Whatever no object took is
// a mistake of the test (unused.go). Where the apply has failed, the declarations stand in for the
// objects (review.go).
package mock
