# Word segmentation from your own files: CoNLL-U, or lines of words between spaces.
#   difftag train segment --train train.txt --dev dev.txt
task: segment
model: crf
size: compact
