package cli

import (
	"context"
	"os"
	"os/signal"
	"sync/atomic"
	"syscall"
	"time"
)

// interrupts lets a run clean up when it is told to stop.
type interrupts struct{ signalled atomic.Bool }

func (i *interrupts) caught() bool { return i.signalled.Load() }

// guard returns a context that ends on SIGINT or SIGTERM, which ends the programs
// of ExecMutators. Then cleanUp runs and the process exits, even if it is blocked on its input.
func (i *interrupts) guard(ctx context.Context, cleanUp func()) context.Context {
	ctx, cancel := context.WithCancel(ctx)
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		number, _ := (<-signals).(syscall.Signal)
		i.signalled.Store(true)
		cancel()
		cleanUp()
		time.Sleep(50 * time.Millisecond) // for the kills to be sent
		os.Exit(128 + int(number))
	}()
	return ctx
}
