// Package inflate turns a chart, values and a cluster's capabilities into the objects that helm install would submit.
//
// It renders through Helm's own library, version 3 or 4. It reads no file and makes no request by itself.
package inflate
