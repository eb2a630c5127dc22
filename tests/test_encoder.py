import functools
import hashlib
import http.server
import subprocess
import sys
import threading

import huggingface_hub
import jax
import numpy as np
import pytest
from flax import nnx
from safetensors.numpy import load_file, save_file

import gazejax
from gazejax.networks import encoders, gaze
from gazejax.networks.encoders import ENCODERS
from gazejax.networks.encoders.download import PublishedWeights


def downloaded(name):
    try:
        ENCODERS[name].weights.path()
    except gazejax.InputError as error:
        pytest.skip(str(error))
    return ENCODERS[name]


@pytest.fixture(scope="module")
def their_dinov2():
    pytest.importorskip("torch")
    pytest.importorskip("transformers")
    from experiments.reference.dinov2 import encode, load

    return functools.partial(encode, load(downloaded("dinov2").weights.path()))


def test_resnet_matches_pytorch(frames):
    torch = pytest.importorskip("torch")
    from experiments.reference.resnet import resnet18

    encoder, pictures = downloaded("resnet18"), frames[::50, :97, :130]
    weights = {name: torch.tensor(x) for name, x in load_file(encoder.weights.path()).items()}
    *_, third, fourth = resnet18(weights, torch.tensor(pictures).permute(0, 3, 1, 2) / 255)
    ours = encoder.encode(pictures)
    np.testing.assert_allclose(ours.feature_map, third.permute(0, 2, 3, 1), atol=1e-4)
    np.testing.assert_allclose(ours.vector, fourth.mean((2, 3)), atol=1e-4)


# Wide, tall, and with more columns than the grid that the positions were learnt on.
@pytest.mark.parametrize(("height", "width"), [(126, 224), (70, 42), (14, 560)])
def test_dinov2_matches_transformers(their_dinov2, frames, height, width):
    pictures = np.tile(frames[::50], (1, 1, 3, 1))[:, :height, :width]
    ours, theirs = ENCODERS["dinov2"].encode(pictures), their_dinov2(pictures)
    np.testing.assert_allclose(ours.feature_map, theirs.feature_map, atol=2e-3)
    np.testing.assert_allclose(ours.vector, theirs.vector, atol=2e-3)
    np.testing.assert_allclose(ours.attention, theirs.attention, atol=1e-4)


def test_dinov2_refuses_a_picture_that_is_not_whole_patches(frames):
    with pytest.raises(gazejax.InputError, match="multiples of 14 pixels, not 192 × 144"):
        downloaded("dinov2").encode(frames[:1])


@pytest.mark.parametrize("name", ENCODERS)
def test_the_table_gives_the_shapes_that_come_out(name):
    encoder = downloaded(name)
    pictures = np.zeros((2, 4 * encoder.cell_px, 6 * encoder.cell_px, 3), np.uint8)
    assert jax.eval_shape(encoder.feature_maps, pictures).shape == (2, 4, 6, encoder.map_channels)
    assert jax.eval_shape(encoder.vectors, pictures).shape == (2, encoder.vector_channels)


@pytest.mark.parametrize("name", ENCODERS)
def test_bfloat16_changes_the_features_only_slightly(frames, name):
    encoder, pictures = downloaded(name), frames[::50, :126, :98]
    exact, rounded = (each.feature_maps(pictures) for each in (encoder, encoder.in_bfloat16()))
    assert rounded.dtype == np.float32
    assert 0 < np.linalg.norm(rounded - exact) / np.linalg.norm(exact) < 0.05


@pytest.mark.parametrize("name", ["Salicon", "CnnLstm", "TwoStreamLstm", "Ldtat"])
def test_the_supervised_networks_take_any_encoders_channels(name):
    channels = ENCODERS["dinov2"].map_channels
    shapes = {"appearance": (8, 8, channels), "coarse": (4, 4, channels), "flow": (32, 32, 2)}

    def predict():
        network = getattr(gaze, name)(4, nnx.Rngs(0), channels)
        inputs = {part: np.zeros((2, 3, *shape), np.float32) for part, shape in shapes.items()}
        return network(network.initial(2), inputs)[1]

    assert jax.eval_shape(predict).shape == (2, 3, 32, 32)


def test_the_names_can_be_listed_without_loading_jax():
    program = "import sys, gazejax.networks.encoders; sys.exit('jax' in sys.modules)"
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(gazejax.InputError, match="'vgg'; choose resnet18 or dinov2"):
        encoders.named("vgg")


@pytest.mark.parametrize("name", ENCODERS)
def test_other_weights_are_refused_by_name(tmp_path, monkeypatch, name):
    (tmp_path / "text").write_text("not weights")
    save_file({"other": np.zeros(3)}, tmp_path / "model.safetensors")
    for place, complaint in [
        (tmp_path / "text", "text: is not the weights"),
        (tmp_path, "model.safetensors: is not the weights"),
        (tmp_path / "missing", "missing: GAZEJAX_.* names it, but there is no such file"),
    ]:
        monkeypatch.setenv(ENCODERS[name].weights.variable, str(place))
        with pytest.raises(gazejax.InputError, match=complaint):
            ENCODERS[name].network()


def test_weights_of_another_size_are_refused(encoder_weights, tmp_path, monkeypatch):
    tensors = load_file(encoder_weights)
    tensors["conv1.weight"] = tensors["conv1.weight"][..., :3, :3].copy()
    save_file(tensors, tmp_path / "model.safetensors")
    monkeypatch.setenv("GAZEJAX_RESNET18", str(tmp_path))
    with pytest.raises(gazejax.InputError, match="is not the weights"):
        ENCODERS["resnet18"].network()


CONTENT = bytes(range(256)) * 8
DIGEST = hashlib.sha256(CONTENT).hexdigest()


class Hub(http.server.BaseHTTPRequestHandler):
    """Promises `CONTENT`, and sends whatever the server's `body` is."""

    def do_HEAD(self):
        self.send_response(200)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", f'"{DIGEST}"')
        self.send_header("Content-Length", str(len(CONTENT)))
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.server.downloads += 1
        self.wfile.write(self.server.body)

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tmp_path, monkeypatch):
    """A server on this machine in the hub's place, and an empty cache."""
    with http.server.HTTPServer(("127.0.0.1", 0), Hub) as server:
        server.body, server.downloads = CONTENT, 0
        address = f"http://127.0.0.1:{server.server_port}"
        download = functools.partial(huggingface_hub.hf_hub_download, endpoint=address, token=False)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr("time.sleep", lambda seconds: None)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def path_in_a_new_run():
    encoders.download._downloaded.cache_clear()
    return PublishedWeights("some/model", DIGEST, "GAZEJAX_SOME").path()


@pytest.mark.parametrize(
    ("body", "complaint"),
    [(b"", "could not download some/model"), (CONTENT[::-1], "some/model arrived damaged")],
    ids=["dropped", "damaged"],
)
def test_a_bad_download_is_one_line_and_the_next_run_mends_it(hub, caplog, body, complaint):
    hub.body = body
    with pytest.raises(gazejax.InputError, match=f"^.*{complaint}.*GAZEJAX_SOME.*$"):
        path_in_a_new_run()
    assert not caplog.text
    hub.body = CONTENT
    assert path_in_a_new_run().read_bytes() == CONTENT


def test_a_cached_file_is_fetched_again_only_once_it_is_damaged(hub):
    path = path_in_a_new_run()
    assert (path_in_a_new_run(), hub.downloads) == (path, 1)
    path.write_bytes(CONTENT[:100])
    assert (path_in_a_new_run().read_bytes(), hub.downloads) == (CONTENT, 2)
