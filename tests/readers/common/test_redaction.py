"""The reasons of TVM's that are published hold nothing of the machine."""

from sphinxcontrib_relayviz.readers.importers.reasons import reason_for


def test_why_a_node_was_not_imported(tmp_path, monkeypatch):
    monkeypatch.setenv("HUB_TOKEN", "made_up_123")
    said = f"/encoder/Conv: no {tmp_path}/acme/w.bin for {object()} with made_up_123"
    kept = "/encoder/Conv: no …/w.bin for <object object at 0x…> with $HUB_TOKEN"
    assert reason_for(ValueError(said)) == f"its converter fails: {kept}"
