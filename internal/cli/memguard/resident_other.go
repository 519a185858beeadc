//go:build !linux

package memguard

func (*Guard) watchResident() bool { return false }
