// Command latency is the latency workload of WORKLOADS.md, on goroutines and channels.
package main

import (
	"fmt"
	"log"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"time"
)

const (
	warmUp = 50
	asks   = 2000
	pairs  = 16
	balls  = 16
)

type request struct {
	value int
	reply chan<- int
}

func play(inbox <-chan int, other chan<- int) {
	for ball := range inbox {
		other <- ball + 1
	}
}

func startPair() {
	a, b := make(chan int, balls), make(chan int, balls)
	for i := 0; i < balls; i++ {
		a <- 0
	}
	go play(a, b)
	go play(b, a)
}

func serve(inbox <-chan request) {
	for each := range inbox {
		each.reply <- 2 * each.value
	}
}

func measure(server chan<- request) []time.Duration {
	times := make([]time.Duration, warmUp+asks)
	reply := make(chan int, 1)
	for i := range times {
		time.Sleep(time.Millisecond)
		start := time.Now()
		server <- request{i, reply}
		answer := <-reply
		times[i] = time.Since(start)
		if answer != 2*i {
			log.Fatal("a reply was wrong")
		}
	}
	return times[warmUp:]
}

func usage() {
	fmt.Fprintln(os.Stderr, "usage: go-latency idle|flood WORKERS")
	os.Exit(2)
}

func main() {
	if len(os.Args) != 3 || (os.Args[1] != "idle" && os.Args[1] != "flood") {
		usage()
	}
	workers, err := strconv.Atoi(os.Args[2])
	if err != nil || workers < 1 {
		usage()
	}
	runtime.GOMAXPROCS(workers)
	debug.SetGCPercent(800)
	for i := 0; os.Args[1] == "flood" && i < pairs; i++ {
		startPair()
	}
	server := make(chan request, 1)
	go serve(server)
	times := measure(server)
	slices.Sort(times)
	fmt.Printf("%d %d %d\n", times[asks/2], times[asks*99/100], times[asks*999/1000])
}
