# UD 2.15 English-EWT, CC BY-SA 4.0. Annotated by Silveira, Dozat, Manning, Schneider et al.
columns: [upos]
corpus:
  name: en_ewt
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_English-EWT/r2.15
  train: en_ewt-ud-train.conllu
  dev: en_ewt-ud-dev.conllu
  test: en_ewt-ud-test.conllu
  hashes:
    train: 923bf1833b001b61ef4d269a7341f556330387e3
    dev: a52bf01f6046805bf1d32e6ba551d255c2cb378d
    test: 6864602ba0914429b357cce1483f6a21e8a1cc2e
