// Command helper answers one request of the engine. Package protocol defines what passes.
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"runtime"

	"gomutants/internal/catalog"
	"gomutants/internal/custom"
	"gomutants/internal/protocol"
)

func main() {
	// The collector counts this as live but never touches it. So a small module is analysed with no
	// collection, and a large one in little more than twice the memory that it needs.
	ballast := make([]byte, 48<<20)
	defer runtime.KeepAlive(ballast)
	if err := serve(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func serve(arguments []string) error {
	if len(arguments) != 2 {
		return errors.New("usage: helper analyse|mutators FILE")
	}
	if arguments[0] == "mutators" {
		names, err := custom.Names()
		if err != nil {
			return err
		}
		return write(arguments[1], names)
	}
	var request protocol.Request
	if err := json.NewDecoder(os.Stdin).Decode(&request); err != nil {
		return fmt.Errorf("reading the request: %w", err)
	}
	results, err := catalog.Answer(request)
	if err != nil {
		return err
	}
	return write(arguments[1], results)
}

func write[T any](path string, values []T) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	encoder := json.NewEncoder(file)
	encoder.SetEscapeHTML(false)
	for _, value := range values {
		if err := encoder.Encode(value); err != nil {
			return errors.Join(err, file.Close())
		}
	}
	return file.Close()
}
