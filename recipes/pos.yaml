# Parts of speech and morphology from your own files: those of UPOS, XPOS, FEATS and lemmas that they fill.
#   difftag train pos --train train.conllu --dev dev.conllu
task: tag
model: crf
size: compact
capacity: auto
