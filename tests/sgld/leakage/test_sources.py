import os
import shutil
import sys

import numpy as np
import pytest

from verifybound import leakage
from verifybound.runtime.errors import InputError
from verifybound.sgld.leakage import recipe
from verifybound.sgld.leakage.dataset import MISSING
from verifybound.sgld.leakage.encoding import encode
from verifybound.sgld.leakage.sources import read_datasets
from verifybound.sgld.leakage.tabular import TableOptions


def read(path, **options):
    (dataset,) = read_datasets([path], TableOptions(**options))
    return dataset


def test_german_layout(german_file):
    dataset = read(german_file)
    assert (dataset.name, dataset.classes) == ("German Credit", ("1", "2"))
    assert (dataset.recipe, dataset.shares) == (recipe.GERMAN, (400, 300, 300))
    assert [c.categories is None for c in dataset.features].count(True) == 7
    assert len(dataset.features) == 20
    assert np.array_equal(dataset.labels, dataset.features[0].values >= 2)


def test_adult_pools_its_two_files_and_drops_the_full_stop(adult_file):
    dataset = read(adult_file)
    assert (len(dataset.labels), dataset.classes) == (750, ("<=50K", ">50K"))
    assert np.array_equal(dataset.labels, dataset.features[0].values > 50)
    assert dataset.features[1].categories == ("Private", "Self-emp-inc")
    assert (dataset.domain, dataset.property) == ("native-country=United-States", "race=White")
    assert read(adult_file, label="race").property is None


def test_a_folder_and_its_files_count_once(tmp_path, german_file, adult_file):
    paths = [tmp_path, adult_file.with_name("adult.test"), german_file]
    found = [(d.name, len(d.labels)) for d in read_datasets(paths, TableOptions())]
    assert found == [("German Credit", 200), ("Adult", 750)]


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("A201 ", "", "line 3: German Credit has 21 values a line, not 20"),
        ("A201 ", "A201 7", "line 3: the label must be 1 or 2"),
        (" 22 ", " old ", "line 3: age must be a number"),
    ],
)
def test_a_damaged_uci_line_is_named(german_file, old, new, cause):
    lines = german_file.read_text().split("\n")
    lines[2] = lines[2].replace(f"A121{old}", f"A121{new}").replace(f"A191 {old}", f"A191 {new}")
    german_file.write_text("\n".join(lines))
    with pytest.raises(InputError, match=cause):
        read(german_file)


@pytest.mark.parametrize("form", [(";", "", ""), ("\t", "", "\t"), (",", '"', ",")])
def test_uci_files_that_a_spreadsheet_has_saved(german_file, adult_file, form):
    separator, quote, end = form
    for path, old in ((german_file, " "), (adult_file, ", ")):
        before = read(path)
        rows = [line.split(old) for line in path.read_text().strip().split("\n")]
        lines = [separator.join(quote + cell + quote for cell in row) + end for row in rows]
        path.write_text("\n".join([*lines, separator * 14]))
        after = read(path)
        assert (after.name, list(after.labels)) == (before.name, list(before.labels))
        for one, other in zip(before.features, after.features, strict=True):
            assert (one.categories, list(one.values)) == (other.categories, list(other.values))


@pytest.mark.parametrize(
    ("text", "label", "cause"),
    [
        ("39,own,no\n40,rent,yes\n41,own,no\n", None, "first row looks like data"),
        ("39,own,no\n40,rent,yes\n41,own,no\n", "no", "first row looks like data"),
        ("id,x,y\na,1,1\nb,2,0\nc,3,1\nTotal,6,2\n", "y", "row 5: 'Total' looks like a summary"),
        ("```\ny,x\nno,1\nyes,2\n```\n", "y", "row 5: '```' looks like a note"),
        ("y,x\nno,1\nyes,2\nSource: a bank\n", "y", "row 4: 'Source: a bank' looks like a note"),
    ],
)
def test_a_row_that_is_no_example_does_not_become_one(table_file, text, label, cause):
    with pytest.raises(InputError, match=cause):
        read(table_file(text), label=label)


def test_a_category_or_a_class_may_be_named_like_a_summary_or_its_column(table_file):
    dataset = read(table_file("quality,spam\naverage,spam\ngood,ham\naverage,spam\n"), label="spam")
    assert (dataset.classes, list(dataset.labels)) == (("ham", "spam"), [1, 0, 1])


@pytest.mark.parametrize("name", ["hidden", "inverse_temperature"])
def test_a_thousands_separator_is_no_list(german_file, name):
    with pytest.raises(InputError, match="'1,024' is ambiguous"):
        leakage(german_file, **{name: "1,024"})


def test_missing_values_and_missing_labels(table_file):
    dataset = read(table_file("x,kind,Label\n1.5,a,1\nNA,?,0\n3,b,\n,b,1.0\n"))
    np.testing.assert_array_equal(dataset.features[0].values, [1.5, np.nan, np.nan])
    assert list(dataset.features[1].values) == [0, MISSING, 1]
    assert (list(dataset.labels), dataset.classes) == ([1, 0, 1], ("0", "1"))
    assert dataset.notes == (
        "rows left out for a missing label: 1",
        "missing values in x (2), kind (1)",
    )


def test_decimal_commas_under_a_title(table_file):
    dataset = read(table_file("Loans\n\nx;y\n1,5;no\n1.200,25;yes\n"), label="y")
    assert list(dataset.features[0].values) == [1.5, 1200.25]


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        ("x,y\n1,0\n2,1\n", {}, "no label column 'label': set label to one of 'x', 'y'"),
        ("x,y\n1,0\n2,1\n", {"label": "z"}, "no label column 'z'"),
        ("x,label\n1,0\n2,1\n", {"ignore": ("id",)}, "no column for 'id'"),
        ("x,label\n1,0\n2,0\n", {}, "from 2 to 100 different values, and has 1"),
        ("label\na\nb\n", {}, "no column to learn from"),
        ("x,label\n1,0\n2,1\n3O,1\n", {}, "row 4, column 'x': '3O' is not a finite number"),
        ("x,label\n1,0\n2,1\ninf,1\n", {}, "'inf' is not a finite number"),
        ("x,label\n1,0\nx,label\n2,1\n", {}, "row 3: the header comes again"),
    ],
)
def test_bad_tables_are_refused_by_name(table_file, text, options, cause):
    with pytest.raises(InputError, match=cause):
        read(table_file(text), **options)


def test_categories_that_look_the_same_are_one(table_file):
    dataset = read(table_file("city,label\nSão Paulo,0\nSa\u0303o\xa0Paulo,1\n"))
    assert dataset.features[0].categories == ("São Paulo",)


def test_numbers_can_be_categories(table_file):
    dataset = read(table_file("zip,label\n10,0\n20,1\n3O,1\n"), categorical=("zip",))
    assert dataset.features[0].categories == ("10", "20", "3O")


def test_encoding_takes_nothing_from_rows_outside_the_holdout(table_file):
    holdout = "x,kind,label\n1,b,0\n3,c,1\n"
    for other in ("5,b,0", "900,a,1", ",,1"):
        inputs = encode(read(table_file(f"{holdout}4,c,0\n{other}\n")), np.arange(2)).inputs
        assert inputs[:3].tolist() == [[-1, 1, 0], [1, 0, 1], [2, 0, 1]]


def test_unseen_categories_and_missing_numbers_are_encoded(table_file):
    dataset = read(table_file("x,kind,label\n1,b,0\n3,c,1\n?,c,1\n?,new,0\n1e30,b,0\n"))
    inputs = encode(dataset, np.arange(3)).inputs
    assert inputs[3:].tolist() == [[0, 1, 0, 0], [100, 0, 0, 1]]


def test_image_folder_with_a_second_copy_inside(image_folder, tmp_path):
    shutil.copytree(image_folder, tmp_path / "again")
    shutil.move(tmp_path / "again", image_folder)
    (image_folder / "9000" / "0" / "._hidden.png").write_bytes(b"not an image")
    dataset = read(image_folder)
    assert dataset.features.shape == (40, 3, 50, 50)
    assert np.array_equal(dataset.labels, dataset.features[:, 0].mean(axis=(1, 2)) > 150)
    assert dataset.notes == ("images left out as copies: 40", "images resized to 50 × 50: 1")


@pytest.mark.parametrize(
    ("place", "cause"), [("9000/0/bad.png", "not a readable"), ("9000/bad.png", "has no label")]
)
def test_a_bad_image_is_named(image_folder, place, cause):
    (image_folder / place).write_bytes(b"\x89PNG")
    with pytest.raises(InputError, match=f"bad.png.*{cause}"):
        read(image_folder)


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="no images"):
        read(tmp_path)


@pytest.mark.parametrize("column", ["Weight", "split"])
def test_a_column_that_may_be_about_the_rows_is_pointed_out(table_file, column):
    path = table_file(f"x,{column},label\n1,2,0\n2,1,1\n")
    (kept,), (ignored,) = (read_datasets([path], TableOptions(ignore=i)) for i in ((), (column,)))
    assert kept.notes == (f"{column} is an input: rows count equally and are split at random",)
    assert ignored.notes == ()


@pytest.mark.skipif(sys.platform == "win32", reason="needs /dev/fd")
def test_a_pipe_is_read_as_its_file_is(german_file, table_file):
    for path in (german_file, table_file("x,label\n1,0\n2,1\n")):
        reading, writing = os.pipe()
        os.write(writing, path.read_bytes()[:4000].rpartition(b"\n")[0])
        os.close(writing)
        piped, whole = read_datasets([f"/dev/fd/{reading}", path], TableOptions())
        os.close(reading)
        assert list(piped.labels) == list(whole.labels[: len(piped.labels)]) != []
