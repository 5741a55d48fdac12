"""The languages that UD 2.15 has training data for, and the treebank that stands for each."""

import re
from collections.abc import Iterable
from difflib import get_close_matches

from difftag.errors import suggestion

RELEASE = "2.15"

# By UD's code. These are the defaults of UDPipe 2's models for this release, and for a few tiny treebanks Stanza's,
# except that a large and openly licensed treebank stands in for a non-commercial one (cs, he, pl, ru), and that
# Japanese has the short words that most tools use.
TREEBANKS = {
    "af": "UD_Afrikaans-AfriBooms",
    "ar": "UD_Arabic-PADT",
    "be": "UD_Belarusian-HSE",
    "bg": "UD_Bulgarian-BTB",
    "bxr": "UD_Buryat-BDT",
    "ca": "UD_Catalan-AnCora",
    "cop": "UD_Coptic-Scriptorium",
    "cs": "UD_Czech-CAC",
    "cu": "UD_Old_Church_Slavonic-PROIEL",
    "cy": "UD_Welsh-CCG",
    "da": "UD_Danish-DDT",
    "de": "UD_German-GSD",
    "el": "UD_Greek-GDT",
    "en": "UD_English-EWT",
    "es": "UD_Spanish-AnCora",
    "et": "UD_Estonian-EDT",
    "eu": "UD_Basque-BDT",
    "fa": "UD_Persian-PerDT",
    "fi": "UD_Finnish-TDT",
    "fo": "UD_Faroese-FarPaHC",
    "fr": "UD_French-GSD",
    "fro": "UD_Old_French-PROFITEROLE",
    "ga": "UD_Irish-IDT",
    "gd": "UD_Scottish_Gaelic-ARCOSG",
    "gl": "UD_Galician-TreeGal",
    "got": "UD_Gothic-PROIEL",
    "grc": "UD_Ancient_Greek-PROIEL",
    "gv": "UD_Manx-Cadhan",
    "hbo": "UD_Ancient_Hebrew-PTNK",
    "he": "UD_Hebrew-IAHLTwiki",
    "hi": "UD_Hindi-HDTB",
    "hr": "UD_Croatian-SET",
    "hsb": "UD_Upper_Sorbian-UFAL",
    "hu": "UD_Hungarian-Szeged",
    "hy": "UD_Armenian-ArmTDP",
    "hyw": "UD_Western_Armenian-ArmTDP",
    "id": "UD_Indonesian-GSD",
    "is": "UD_Icelandic-Modern",
    "it": "UD_Italian-ISDT",
    "ja": "UD_Japanese-GSD",
    "ka": "UD_Georgian-GLC",
    "kk": "UD_Kazakh-KTB",
    "kmr": "UD_Kurmanji-MG",
    "ko": "UD_Korean-Kaist",
    "ky": "UD_Kyrgyz-KTMU",
    "la": "UD_Latin-ITTB",
    "lij": "UD_Ligurian-GLT",
    "lt": "UD_Lithuanian-ALKSNIS",
    "lv": "UD_Latvian-LVTB",
    "lzh": "UD_Classical_Chinese-Kyoto",
    "mr": "UD_Marathi-UFAL",
    "mt": "UD_Maltese-MUDT",
    "myv": "UD_Erzya-JR",
    "nds": "UD_Low_Saxon-LSDC",
    "nl": "UD_Dutch-Alpino",
    "no": "UD_Norwegian-Bokmaal",
    "olo": "UD_Livvi-KKPP",
    "orv": "UD_Old_East_Slavic-TOROT",
    "ota": "UD_Ottoman_Turkish-BOUN",
    "pcm": "UD_Naija-NSC",
    "pl": "UD_Polish-LFG",
    "pt": "UD_Portuguese-Bosque",
    "qaf": "UD_Maghrebi_Arabic_French-Arabizi",
    "qpm": "UD_Pomak-Philotis",
    "qtd": "UD_Turkish_German-SAGT",
    "ro": "UD_Romanian-RRT",
    "ru": "UD_Russian-Taiga",
    "sa": "UD_Sanskrit-Vedic",
    "sk": "UD_Slovak-SNK",
    "sl": "UD_Slovenian-SSJ",
    "sme": "UD_North_Sami-Giella",
    "sq": "UD_Albanian-STAF",
    "sr": "UD_Serbian-SET",
    "sv": "UD_Swedish-Talbanken",
    "swl": "UD_Swedish_Sign_Language-SSLC",
    "ta": "UD_Tamil-TTB",
    "te": "UD_Telugu-MTG",
    "tr": "UD_Turkish-BOUN",
    "ug": "UD_Uyghur-UDT",
    "uk": "UD_Ukrainian-IU",
    "ur": "UD_Urdu-UDTB",
    "vi": "UD_Vietnamese-VTB",
    "wo": "UD_Wolof-WTB",
    "xcl": "UD_Classical_Armenian-CAVaL",
    "zh": "UD_Chinese-GSDSimp",
}
_OTHER_CODES = {"nb": TREEBANKS["no"], "nn": "UD_Norwegian-Nynorsk", "se": TREEBANKS["sme"]}  # ISO 639-1


def language_of(treebank: str) -> str:
    """`Ancient_Greek`, for `UD_Ancient_Greek-PROIEL`."""
    return treebank.removeprefix("UD_").partition("-")[0]


_CODES = {language_of(treebank).lower(): code for code, treebank in TREEBANKS.items()}  # by name


def is_treebank(name: str) -> bool:
    """Whether a name is written like that of a UD repository."""
    return bool(re.fullmatch(r"UD_[\w-]+", name))


def code_of(language: str) -> str | None:
    """The code of a language with a treebank, from that code or its English name, in any case."""
    key = re.sub("[ -]", "_", language.lower())
    return key if key in TREEBANKS or key in _OTHER_CODES else _CODES.get(key)


def treebank_of(name: str) -> str | None:
    """The repository that a name stands for: itself, or a language's usual one."""
    if code := code_of(name):
        return (TREEBANKS | _OTHER_CODES)[code]
    return name if is_treebank(name) else None


def short_name(treebank: str) -> str | None:
    """`de_gsd`, for `UD_German-GSD`: how its files' names begin."""
    code = _CODES.get(language_of(treebank).lower())
    return code and f"{code}_{treebank.partition('-')[2].lower()}"


def how_to_train(name: str) -> str:
    """The end of a message about a missing model. Empty unless its name is a language's or a treebank's."""
    if not (treebank := treebank_of(name)):
        return ""
    recipe = code_of(name) or name
    return f"\n`difftag train {recipe}` trains a model on {treebank}, and saves it as runs/{recipe}/model.pt"


def advice(name: str, others: Iterable[str]) -> str:
    """The end of a message about a name that is neither a language nor one of the `others`."""
    # Only a very near name is a misspelling. Thai is not Tamil, and no code is another's.
    if len(name) > 3 and (close := get_close_matches(name[:100].lower(), _CODES, n=1, cutoff=0.8)):
        return f"; did you mean {language_of(TREEBANKS[_CODES[close[0]]])}?"
    nearest = suggestion(name, others)
    if "did you mean" in nearest and len(name) > 3:
        return nearest
    return (
        f"{nearest}\nthe languages that UD {RELEASE} has training data for are {', '.join(TREEBANKS)}\n"
        "an English name works too, and so does any treebank's, such as UD_Finnish-TDT"
    )
