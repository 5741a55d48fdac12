# UD 2.15 Chinese-GSDSimp, CC BY-SA 4.0. Annotated by Qi, Yasuoka et al.
task: segment
corpus:
  name: zh_gsdsimp
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Chinese-GSDSimp/r2.15
  train: zh_gsdsimp-ud-train.conllu
  dev: zh_gsdsimp-ud-dev.conllu
  test: zh_gsdsimp-ud-test.conllu
