from argparse import Namespace

import pytest

from trawline.errors import InvalidInput
from trawline.settings import Settings
from trawline_cli.commands.data import export


def test_a_workbook_is_not_filled_with_json_lines():
    with pytest.raises(InvalidInput, match=r"end the name in \.csv"):
        export(Namespace(format=None, output="Pages.XLSX"), Settings())
