package limits

import (
	"io/fs"
	"os"
	"path"
	"runtime/metrics"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// Memory is what the process uses at one moment.
type Memory struct {
	// Live is the heap after the last collection, and the stacks.
	Live   int64
	Stacks int64
	// Held is all that Go has taken from the system and not given back, garbage too.
	Held int64
}

// MemoryMeter returns a function that reads the memory in use. It allocates nothing, so it cannot start a collection,
// which would stop it until every other goroutine has come to a safe point.
func MemoryMeter() func() Memory {
	samples := []metrics.Sample{
		{Name: "/gc/heap/live:bytes"}, {Name: "/memory/classes/heap/stacks:bytes"},
		{Name: "/memory/classes/total:bytes"}, {Name: "/memory/classes/heap/released:bytes"},
	}
	size := func(i int) int64 { return int64(samples[i].Value.Uint64()) }
	return func() Memory {
		metrics.Read(samples)
		return Memory{Live: size(0) + size(1), Stacks: size(1), Held: size(2) - size(3)}
	}
}

// containerMemory is the memory limit of the process's cgroup, or 0.
var containerMemory = sync.OnceValue(func() int64 { return cgroupMemory(os.DirFS("/")) })

// cgroupMemory returns the lowest limit on the way up from the process's cgroup, under version 1 or 2.
func cgroupMemory(system fs.FS) (lowest int64) {
	memberships, _ := fs.ReadFile(system, "proc/self/cgroup") // only Linux has it
	for line := range strings.Lines(string(memberships)) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		mount, file := "sys/fs/cgroup", "memory.max"
		if len(fields) == 3 && slices.Contains(strings.Split(fields[1], ","), "memory") {
			mount, file = "sys/fs/cgroup/memory", "memory.limit_in_bytes"
		} else if len(fields) < 3 || fields[1] != "" {
			continue
		}
		for group := path.Join("/", fields[2]); ; group = path.Dir(group) {
			written, _ := fs.ReadFile(system, path.Join(mount, group, file))
			if limit, err := strconv.ParseInt(strings.TrimSpace(string(written)), 10, 64); err == nil && (lowest == 0 || limit < lowest) {
				lowest = limit
			}
			if group == "/" {
				break
			}
		}
	}
	return lowest
}

// heapWithin lowers a heap limit so that the process, which may take half as much again, fits into a container.
func heapWithin(heap, container int64) int64 {
	if container <= 0 {
		return heap
	}
	return min(heap, max(container/3*2/mebibyte, 1)*mebibyte)
}
