"""Reading text as it arrives, and writing files that appear whole or not at all."""

from difftag.files.paths import STANDARD, identity, joint_hash, name_of, sha256, uncompressed
from difftag.files.reading import Input, check_encoding
from difftag.files.writing import open_output, save_with, whole_file, write_text

__all__ = [
    "STANDARD",
    "Input",
    "check_encoding",
    "identity",
    "joint_hash",
    "name_of",
    "open_output",
    "save_with",
    "sha256",
    "uncompressed",
    "whole_file",
    "write_text",
]
