# UD 2.15 French-GSD, CC BY-SA 4.0. Annotated by McDonald et al., de Marneffe, Guillaume, Perrier et al.
columns: [upos]
corpus:
  name: fr_gsd
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_French-GSD/r2.15
  train: fr_gsd-ud-train.conllu
  dev: fr_gsd-ud-dev.conllu
  test: fr_gsd-ud-test.conllu
  hashes:
    train: 3fe348fc588c8ff17739671272e008a115a83a88
    dev: 1da3728eacbfba826492093a0c753a59b96a1401
    test: 711c107c80f43e977eee4b610c6ffe602307acf9
