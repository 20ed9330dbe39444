package cli

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

// interrupts lets a run clean up when it is told to stop.
type interrupts struct {
	// mu is taken for good once a signal has come.
	mu       sync.Mutex
	cleanUps []func()
}

// guard returns a context that ends on SIGINT or SIGTERM, which ends the programs
// of ExecMutators. Then cleanUp runs and the process exits, even if it is blocked on its input.
func (i *interrupts) guard(ctx context.Context, cleanUp func()) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.cleanUps == nil {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
		go i.exitOn(signals)
	}
	i.cleanUps = append(i.cleanUps, cancel, cleanUp)
	return ctx
}

func (i *interrupts) exitOn(signals <-chan os.Signal) {
	number, _ := (<-signals).(syscall.Signal)
	i.mu.Lock()
	for _, cleanUp := range i.cleanUps {
		cleanUp()
	}
	time.Sleep(50 * time.Millisecond) // for the kills to be sent
	os.Exit(128 + int(number))
}

// settle returns at once, unless a signal is being handled: then that ends the process.
func (i *interrupts) settle() {
	i.mu.Lock()
	defer i.mu.Unlock()
}
