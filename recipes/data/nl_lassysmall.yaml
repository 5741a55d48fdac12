# UD 2.15 Dutch-LassySmall, CC BY-SA 4.0. Annotated by Bouma and van Noord.
columns: [upos]
corpus:
  name: nl_lassysmall
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_Dutch-LassySmall/r2.15
  train: nl_lassysmall-ud-train.conllu
  dev: nl_lassysmall-ud-dev.conllu
  test: nl_lassysmall-ud-test.conllu
  hashes:
    train: 2f4091a87e83700c6d9968a9bde32c50ca71f21c
    dev: ff6113cdcb5d915ea98e81bacd3575193b578531
    test: 6436be50911cff4480cb82db8b13446efd2ec969
