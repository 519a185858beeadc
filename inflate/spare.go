package inflate

import (
	"bytes"
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/pem"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
)

// Templates run on one core. This file gives a spare one work that only changes how soon a rendering ends.

// renderingsAtWork counts the calls of Inflate in the whole process.
var renderingsAtWork atomic.Int64

func hasSpareCore() bool { return renderingsAtWork.Load() < int64(runtime.GOMAXPROCS(0)) }

// mayDraw guesses whether a probe will be needed, so that it can start before the first draw.
func mayDraw(files []File) bool {
	return slices.ContainsFunc(files, func(file File) bool {
		return strings.Contains(file.Name, "templates/") && slices.ContainsFunc([]string{"randAlpha", "randNumeric", "genCA", "uuidv4", " now "},
			func(name string) bool { return bytes.Contains(file.Data, []byte(name)) })
	})
}

// callChance calls one of the chanceFunctions. Those that make an RSA key do so through their twins that take one.
func callChance(name string, args []reflect.Value) []reflect.Value {
	if (name == "genCA" || name == "genSelfSignedCert" || name == "genSignedCert") && hasSpareCore() {
		if key := raceForKey(); key != "" {
			return plainFunctions[name+"WithKey"].Call(append(args, reflect.ValueOf(key)))
		}
	}
	return plainFunctions[name].Call(args)
}

var (
	// keysMade holds keys that no rendering has used. Each is received once.
	keysMade = make(chan string, keySearches)
	// keysBegun has an entry for each search that is under way, or whose key is unused.
	keysBegun = make(chan struct{}, keySearches)
)

const keySearches = 2

// raceForKey returns a key like sprig's own, or "". The search for primes ends by luck, so the first of two takes
// much less time than one. The other's key serves the next call.
func raceForKey() string {
	for {
		select {
		case key := <-keysMade:
			<-keysBegun
			return key
		case keysBegun <- struct{}{}:
			go func() { keysMade <- newRSAKey() }()
		}
	}
}

func newRSAKey() string {
	const bits = 2048
	key, err := rsa.GenerateKey(rand.Reader, bits)
	if err != nil {
		return ""
	}
	return string(pem.EncodeToMemory(&pem.Block{Type: "RSA PRIVATE KEY", Bytes: x509.MarshalPKCS1PrivateKey(key)}))
}
