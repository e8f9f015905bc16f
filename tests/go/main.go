// Usage: go run main.go VERIFIER_KEY LEDGER [INDEX...]
// Opens the checkpoint with sumdb/note, and prints its text and the one that sumdb/tlog expects.
// With indexes, prints the audit path of each instead.
package main

import (
	"bytes"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"golang.org/x/mod/sumdb/note"
	"golang.org/x/mod/sumdb/tlog"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	verifier := must(note.NewVerifier(os.Args[1]))
	signed := must(os.ReadFile(filepath.Join(os.Args[2], "checkpoint")))
	opened := must(note.Open(signed, note.VerifierList(verifier)))

	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) ([]tlog.Hash, error) {
		hashes := make([]tlog.Hash, len(indexes))
		for i, index := range indexes {
			hashes[i] = stored[index]
		}
		return hashes, nil
	})
	var size int64
	for _, segment := range must(filepath.Glob(filepath.Join(os.Args[2], "records", "*.jsonl"))) {
		for _, line := range bytes.Split(must(os.ReadFile(segment)), []byte("\n")) {
			if leaf, _, found := bytes.Cut(line, []byte(`,"salt":"`)); found {
				stored = append(stored, must(tlog.StoredHashes(size, leaf, reader))...)
				size++
			}
		}
	}
	for _, index := range os.Args[3:] {
		fmt.Println(must(tlog.ProveRecord(size, must(strconv.ParseInt(index, 10, 64)), reader)))
	}
	if len(os.Args) > 3 {
		return
	}
	fmt.Printf("%s--\n%s\n%d\n%s\n", opened.Text, verifier.Name(), size, must(tlog.TreeHash(size, reader)))
}
