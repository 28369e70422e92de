import click
import pytest
from click.testing import CliRunner

from ngramstore.cli.app import app


def test_no_command_drops_the_value_of_a_repeated_option():
    tried = 0
    for name, command in app.commands.items():
        for option in command.params:
            if isinstance(option, click.Option) and not (option.multiple or option.is_flag):
                first, second = option.opts[0], option.opts[-1]
                result = CliRunner().invoke(app, [name, "s.db", first, "1", second, "2"])
                assert result.exit_code == 2
                assert "takes one value, but was given '1' and '2'" in result.output
                tried += 1
    assert tried > 100


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("ingest s.db - --field=a --field b", "--field takes one"),
        ("ingest s.db - --keep-text --no-keep-text", "--keep-text/--no-keep-text takes one"),
        ("prob s.db a --set delta=1 --set delta=2", "--set delta takes one"),
        ("sql s.db q --param a=1 --param a=2", "--param a takes one"),
        ("prob s.db a --order 1 --set order=2", "order is given twice"),
    ],
)
def test_other_ways_to_give_two_values(line, cause):
    result = CliRunner().invoke(app, line.split())
    assert result.exit_code == 2
    assert cause in result.output


def test_the_same_value_twice_loses_nothing(store_t):
    result = CliRunner().invoke(app, ["prob", "s.db", "b", "--context", "a", "--context", "a"])
    assert float(result.output) == pytest.approx(0.35)
