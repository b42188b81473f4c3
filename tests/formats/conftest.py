import copy

import pytest


@pytest.fixture(scope="module")
def parse_with_bilby_pipe():
    """bilby_pipe's whole parser, on a file."""
    import configargparse
    from bilby_pipe import bilbyargparser, parser

    own = parser.create_parser()
    with pytest.MonkeyPatch.context() as patch:
        # From ConfigArgParse 1.10, the inherited method calls back into one that bilby_pipe has changed.
        serialize = configargparse.DefaultConfigFileParser().serialize
        patch.setattr(bilbyargparser.BilbyConfigFileParser, "serialize", lambda _, items: serialize(items))
        yield lambda path: copy.copy(own.parse_known_args([str(path)])[0])
