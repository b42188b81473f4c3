import json


def test_only_json_goes_to_standard_output(chirpcheck, shared):
    result = chirpcheck("inspect", "injections", shared / "data/injections/mdc.xml.gz", "--json")
    assert [row["mass_1"] for row in json.loads(result.stdout)] == [4]
    assert "disagrees with mass1 and mass2" in result.stderr


def test_a_refusal_is_a_message_with_status_2(chirpcheck, shared):
    result = chirpcheck("inspect", "psd", shared / "data/psd/aLIGO_O4_high_asd.txt")
    assert result.returncode == 2
    assert "Give it as `asd`" in result.stderr
    assert "Traceback" not in result.stderr
