paper.pdf: paper.tex table.tex bound.pdf map.pdf
	pdflatex -halt-on-error paper
	pdflatex -halt-on-error paper

table.tex: table.toml runs.csv
	verifybound table table.toml

bound.pdf:
	verifybound plot sgld.lemma1 lam=1..64 tau=0.01 s2=4 -o $@

map.pdf:
	verifybound plot sgld.lemma1 tau=1e-4..1:60:log lam=1..64 s2=4 -o $@

.PHONY: check
check:
	verifybound table table.toml --check
	verifybound recheck table.certificate.json
