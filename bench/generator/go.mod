module trawline/bench/generator

go 1.24
