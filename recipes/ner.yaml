# Named entities from your own files, in IOB1, IOB2 or BIOES.
#   difftag train ner --train train.iob2 --dev dev.iob2
task: ner
model: crf
size: compact
capacity: auto
