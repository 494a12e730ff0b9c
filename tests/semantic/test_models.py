"""Choosing and loading a model, and what is refused at once."""

import os
import subprocess
import sys
from contextlib import closing

import pytest

from trawline import Client
from trawline.errors import WrongState
from trawline.runtime.extras import install_command
from trawline.settings import Settings
from trawline.storage.stores import Stores
from trawline.vectors.models import DEFAULT_MODEL, describe_model, encoder_for
from trawline_cli.wiring import handlers_for


def change_pooling(folder):
    (folder / "1_Pooling").mkdir()
    (folder / "1_Pooling" / "config.json").write_text('{"pooling_mode_cls_token": true}')


def refusal(tmp_path, model=""):
    with closing(Stores(Settings(data=str(tmp_path / "data"), embedding_model=model))) as stores:
        client = Client(handlers_for(stores))
        with pytest.raises(WrongState) as refused:
            client.submit("http://127.0.0.1/", semantic=True)
        assert not client.jobs()
        assert not client.collections()
    return str(refused.value)


def test_without_the_extra_a_crawl_is_refused(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    assert install_command("semantic") in refusal(tmp_path)


def test_a_model_that_cannot_be_had_is_refused(tmp_path, model_folder):
    assert "TRAWLINE_EMBEDDING_MODEL" in refusal(tmp_path, "not a name")
    assert "no such folder" in refusal(tmp_path, str(tmp_path / "missing"))
    assert "no tokenizer.json" in refusal(tmp_path, str(tmp_path))
    for network in model_folder.glob("onnx/*"):
        network.write_bytes(b"damaged")
    assert f"cannot use the model {model_folder}" in refusal(tmp_path, str(model_folder))


def test_a_model_is_known_by_its_files_and_a_change_in_them_is_noticed(model_folder):
    model = describe_model(DEFAULT_MODEL)
    vector = encoder_for(model).query("tides")
    change_pooling(model_folder)
    changed = describe_model(str(model_folder))
    assert changed.digest != model.digest
    assert encoder_for(changed).query("tides") != vector
    changed.digest = "what it was before"
    with pytest.raises(WrongState, match="have changed"):
        encoder_for(changed)


def test_the_runtime_is_imported_only_once_its_telemetry_is_off():
    script = "import sys, trawline.vectors.encoder; sys.exit('onnxruntime' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
    describe_model(DEFAULT_MODEL)
    assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
