import copy

import pytest


def serialize(_, items):
    """As ConfigArgParse did before 1.10, whose method calls back into one that bilby_pipe has changed."""
    texts = {key: f"[{', '.join(value)}]" if isinstance(value, list) else value for key, value in items.items()}
    return "".join(f"{key} = {text}\n" for key, text in texts.items())


@pytest.fixture(scope="module")
def parse_with_bilby_pipe():
    """bilby_pipe's whole parser, on a file."""
    from bilby_pipe import bilbyargparser, parser

    own = parser.create_parser()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(bilbyargparser.BilbyConfigFileParser, "serialize", serialize)
        yield lambda path: copy.copy(own.parse_known_args([str(path)])[0])
