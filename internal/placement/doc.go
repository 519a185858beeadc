// Package placement says which clusters get which objects, in terms of no one fleet system.
//
// A Set is some clusters, given by names and labels. A Plan divides the clusters of one release by the values that
// they get, and a Partition divides all clusters by the plans of all releases, so that each part needs one build.
// Collect joins those builds into Placed objects, which the packages below this one turn into a system's own.
package placement
