import random

import pytest

from tests.support.files import write_files
from tfwrap.facts.module_digest import list_package, parse_listing


def digest(folder, files):
    return list_package(str(write_files(folder, files))).digest


def test_a_checkout_with_crlf_has_the_same_digest_even_across_a_read_boundary(tmp_path):
    text = b"a" * (2**20 - 1) + b"\nb\n"
    assert digest(tmp_path / "lf", {"a": text}) == digest(tmp_path / "crlf", {"a": text.replace(b"\n", b"\r\n")})


def test_every_byte_of_a_binary_file_counts(tmp_path):
    assert digest(tmp_path / "lf", {"a": b"\0\n"}) != digest(tmp_path / "crlf", {"a": b"\0\r\n"})


def test_a_link_counts_as_its_target_text_and_is_not_followed(tmp_path):
    (write_files(tmp_path / "link", {"main.tf": ""}) / "up").symlink_to("..")
    assert digest(tmp_path / "link", {}) == digest(tmp_path / "file", {"main.tf": "", "up": "..", ".git/HEAD": "x"})


@pytest.mark.parametrize("seed", range(5))
def test_a_listing_of_any_names_reads_back(tmp_path, seed):
    names = ["f" + "".join(random.Random(seed + each).choices(' \n"é.a\\', k=6)) for each in range(8)]
    listing = list_package(str(write_files(tmp_path, {name: name for name in names})))
    assert (parse_listing(listing.text), set(listing.files)) == (listing, set(names))
