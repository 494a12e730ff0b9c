package main

const (
	vocabularySize = 50_000
	consonants     = "tnsrldmkpbgvfhz"
	vowels         = "aeiou"
)

// words holds the vocabulary, commonest first. As in real languages, common words are short.
var words = makeWords()

// draws holds each word's rank in proportion to 1/rank, so that a Zipf sample is one look-up.
var draws = makeDraws()

func makeWords() []string {
	syllables := len(consonants) * len(vowels)
	made := make([]string, vocabularySize)
	for rank := range made {
		var word []byte
		for rest := rank + 1; rest > 0; rest = (rest - 1) / syllables {
			syllable := (rest - 1) % syllables
			word = append(word, consonants[syllable/len(vowels)], vowels[syllable%len(vowels)])
		}
		if rank >= 20 {
			word = append(word, consonants[rank%7])
		}
		made[rank] = string(word)
	}
	return made
}

func makeDraws() []uint16 {
	var made []uint16
	for rank := range vocabularySize {
		for range (vocabularySize + rank/2) / (rank + 1) {
			made = append(made, uint16(rank))
		}
	}
	return made
}
