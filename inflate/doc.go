// Package inflate turns a chart, values and a cluster's capabilities into the objects that helm install would submit.
//
// It renders through Helm's own library, version 3 or 4. It reads no file and makes no request by itself.
//
// To learn when a chart calls on chance or the clock, it wraps those functions in the table of package sprig. Other users
// of sprig in the same program see one change: keys and values come in the order of the keys.
package inflate
