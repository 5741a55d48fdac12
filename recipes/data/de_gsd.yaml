# UD 2.15 German-GSD, CC BY-SA 4.0. Annotated by McDonald et al., Seeker, Zeman and Boyd.
columns: [upos]
corpus:
  name: de_gsd
  url: https://raw.githubusercontent.com/UniversalDependencies/UD_German-GSD/r2.15
  train: de_gsd-ud-train.conllu
  dev: de_gsd-ud-dev.conllu
  test: de_gsd-ud-test.conllu
  hashes:
    train: f1f46a0e75d0165f7df5d496bc745c79a8bcdcdb
    dev: 719cd7e16bc462b50d8fa2685026a8a8a6603c66
    test: 33c7fe0fe35605a7e3f483c31a92a257d49e7c34
