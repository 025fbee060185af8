// Command echo is the echo server of WORKLOADS.md, with a goroutine for each connection.
package main

import (
	"fmt"
	"log"
	"net"
	"os"
	"runtime"
	"strconv"
)

const bufferSize = 1024

func echo(connection *net.TCPConn) {
	defer connection.Close()
	var buffer [bufferSize]byte
	for {
		size, err := connection.Read(buffer[:])
		if err != nil {
			return
		}
		if _, err := connection.Write(buffer[:size]); err != nil {
			return
		}
	}
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: echo WORKERS")
	}
	workers, err := strconv.Atoi(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	runtime.GOMAXPROCS(workers)
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("listening on", listener.Addr())
	for {
		connection, err := listener.AcceptTCP() // TCP_NODELAY is the default
		if err != nil {
			log.Fatal(err)
		}
		go echo(connection)
	}
}
