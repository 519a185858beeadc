package memguard

import (
	"runtime"
	"syscall"
	"time"
	"unsafe"
)

const (
	// bytesPerNanosecond is more than a machine can fill, so the guard may sleep longer while much room is left.
	bytesPerNanosecond = 64
	shortestSleep      = int64(time.Millisecond)
	longestSleep       = int64(100 * time.Millisecond)
)

// entersyscallblock tells Go that this goroutine is in the kernel. Go keeps the name for gVisor: go.dev/issue/67401.
//
//go:linkname entersyscallblock runtime.entersyscallblock
func entersyscallblock()

// watchResident reads the kernel's account, if /proc is there. Go takes the watch for one endless system call, so it
// needs no processor, and goes on while a collection stops every goroutine.
func (g *Guard) watchResident() bool {
	statm, err := syscall.Open("/proc/self/statm", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return false
	}
	go g.leaveScheduler(uintptr(statm), int64(syscall.Getpagesize()))
	return true
}

// leaveScheduler has the last frame that a collection scans. The loop's variables would change that frame during the
// scan, so they are in a function of their own.
//
//go:nosplit
//go:norace
func (g *Guard) leaveScheduler(statm uintptr, pageSize int64) {
	entersyscallblock()
	g.exitPastThreshold(statm, pageSize)
	runtime.KeepAlive(g)
}

// exitPastThreshold, and all that it calls, must not allocate, store a pointer or grow the stack.
//
//go:nosplit
//go:norace
//go:noinline
func (g *Guard) exitPastThreshold(statm uintptr, pageSize int64) {
	var text [96]byte
	var sleep struct{ seconds, nanoseconds int } // a timespec, on 32 bits too
	for {
		size, _, failure := syscall.RawSyscall6(syscall.SYS_PREAD64, statm, uintptr(unsafe.Pointer(&text)), uintptr(len(text)), 0, 0, 0)
		if failure != 0 {
			size = 0
		}
		room := g.Threshold - anonymousPages(text[:size])*pageSize
		if room < 0 {
			_, _, _ = syscall.RawSyscall(syscall.SYS_WRITE, 2, uintptr(unsafe.Pointer(&g.message)), uintptr(g.length))
			_, _, _ = syscall.RawSyscall(syscall.SYS_EXIT_GROUP, uintptr(g.ExitCode), 0, 0)
		}
		sleep.nanoseconds = int(min(max(room/bytesPerNanosecond, shortestSleep), longestSleep))
		_, _, _ = syscall.RawSyscall(syscall.SYS_NANOSLEEP, uintptr(unsafe.Pointer(&sleep)), 0, 0)
	}
}

// anonymousPages is the second number of statm less the third: what is resident, but for files such as the binary.
//
//go:nosplit
//go:norace
func anonymousPages(statm []byte) int64 {
	var numbers [3]int64
	field := 0
	for _, char := range statm {
		if char == ' ' {
			field++
		} else if field < len(numbers) {
			numbers[field] = 10*numbers[field] + int64(char-'0')
		}
	}
	return numbers[1] - numbers[2]
}
