from fractions import Fraction
from functools import partial

import av
import numpy as np
import pytest
from PIL import Image, ImageOps

from gazejax import InputError, InputWarning
from gazejax.errors import DamagedVideo
from gazejax.surprise import REDUCTION
from gazejax.video import Reduction, open_video
from gazejax.video.encode import write_video
from gazejax.video.stills import encode_picture
from tests.helpers import encode, pixels_of, reduced

CONTAINERS = [
    ("a.mp4", "libx264"),
    ("a.mkv", "libx264"),
    ("a.avi", "libx264"),
    ("a.avi", "mpeg4"),
    ("a.ts", "libx264"),
    ("a.mpg", "mpeg2video"),
    ("a.webm", "libvpx"),
    ("a.flv", "flv"),
    ("a.h264", "libx264"),
]


def times_of(video):
    return np.array([picture.time_s for picture in video.pictures()])


def difference(a, b):
    return np.abs(a.astype(float) - b).mean()


@pytest.mark.parametrize(("name", "codec"), CONTAINERS)
def test_every_container_gives_each_frame_its_time(tmp_path, frames, name, codec):
    video = open_video(encode(tmp_path / name, frames[:40], fps=25, codec=codec))
    np.testing.assert_allclose(times_of(video), np.arange(40) / 25, atol=1e-3)
    np.testing.assert_allclose(video.times_s(), np.arange(40) / 25, atol=1e-3)


@pytest.mark.parametrize(("name", "codec"), CONTAINERS)
def test_a_span_equals_that_part_of_a_whole_read(tmp_path, frames, name, codec):
    path = encode(tmp_path / name, frames, fps=25, codec=codec, options={"g": "12"})
    span = open_video(path, start_s=1.5, end_s=3.0)
    assert [picture.number for picture in span.pictures()] == list(range(38, 75))
    np.testing.assert_array_equal(pixels_of(span), pixels_of(open_video(path))[38:75])


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_irregular_times_count_from_the_first_frame(tmp_path, frames, rng, name):
    times_ms = 5000 + np.cumsum(rng.integers(20, 120, 30) + 1500 * (np.arange(30) % 7 == 2))
    video = open_video(encode(tmp_path / name, frames[:30], times_ms=times_ms))
    np.testing.assert_allclose(times_of(video), (times_ms - times_ms[0]) / 1000, atol=1e-6)
    np.testing.assert_allclose(video.times_s(), times_of(video), atol=1e-6)


@pytest.mark.parametrize("name", ["a.h264", "a.ts"])
def test_joined_streams_keep_counting(tmp_path, frames, name):
    path = encode(tmp_path / name, frames[:40], fps=25)
    path.write_bytes(path.read_bytes() * 2)
    np.testing.assert_allclose(times_of(open_video(path)), np.arange(80) / 25, atol=1e-6)
    np.testing.assert_allclose(open_video(path).times_s(), np.arange(80) / 25, atol=1e-6)


def test_only_a_bare_stream_takes_its_rate_from_the_user(tmp_path, frames):
    rates = [open_video(encode(tmp_path / n, frames[:3]), fps=60).fps for n in ("a.h264", "a.mp4")]
    assert rates == [60, 20]


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("turns", [0, 1, 2, 3])
def test_rotation_tags_are_applied(tmp_path, frames, turns, mirrored):
    stored = np.rot90(frames[:2, :, ::-1] if mirrored else frames[:2], -turns, (1, 2))
    video = open_video(encode(tmp_path / "a.mp4", stored, rotation=(90 * turns, mirrored)))
    assert (video.width_px, video.height_px) == (192, 144)
    assert difference(pixels_of(video), frames[:2]) < 4
    upright = open_video(frames[:2], fps=20)
    assert difference(reduced(video, REDUCTION), reduced(upright, REDUCTION)) < 3


def test_tags_that_are_not_utf_8_do_no_harm(tmp_path, frames):
    path = encode(tmp_path / "a.mp4", frames[:2])
    path.write_bytes(path.read_bytes().replace(b"VideoHandler", b"Vid\xe9oHandl\xffr"))
    assert len(times_of(open_video(path))) == 2


def test_non_square_pixels_are_shown_square(tmp_path, frames):
    video = open_video(encode(tmp_path / "a.mp4", frames[:2, :, ::2], aspect=Fraction(2)))
    assert (video.width_px, video.height_px) == (192, 144)
    assert difference(pixels_of(video), frames[:2]) < 5


@pytest.mark.parametrize("pix_fmt", ["gray", "gray16le", "yuv420p10le", "yuv444p", "bgr0"])
def test_any_pixel_format_at_an_odd_size_gives_the_same_brightness(tmp_path, frames, pix_fmt):
    odd = frames[:1, :101, :77]
    video = open_video(encode(tmp_path / "a.mkv", odd, codec="ffv1", pix_fmt=pix_fmt))
    luma = reduced(video, REDUCTION)[:, 0]
    assert luma.shape == (1, 64, 64)
    assert difference(luma, reduced(open_video(odd, fps=1), REDUCTION)[:, 0]) < 2


def test_numbered_pictures_come_in_numeric_order(tmp_path, frames):
    for number in range(12):
        Image.fromarray(frames[number]).save(tmp_path / f"frame{number + 1}.PNG")
    (tmp_path / "._frame1.PNG").write_text("a resource fork")
    np.testing.assert_array_equal(pixels_of(open_video(tmp_path, fps=20)), frames[:12])
    with pytest.warns(InputWarning, match="assuming --fps 30"):
        assert open_video(tmp_path).fps == 30
    (tmp_path / "frame5.PNG").unlink()
    with pytest.warns(InputWarning, match="not evenly numbered"):
        open_video(tmp_path, fps=20)


@pytest.mark.parametrize("name", ["1.jpg", "1.png", "1.tif"])
def test_a_photograph_is_turned_as_its_exif_says(tmp_path, frames, name):
    for orientation in range(1, 9):
        exif = Image.Exif()
        exif[0x0112] = orientation
        Image.fromarray(frames[0]).save(tmp_path / name, exif=exif)
        with Image.open(tmp_path / name) as stored:
            upright = np.asarray(ImageOps.exif_transpose(stored))
        for source in (tmp_path, tmp_path / name):
            np.testing.assert_array_equal(pixels_of(open_video(source, fps=1)), upright[None])


@pytest.mark.parametrize(
    ("name", "kind"),
    [("1.png", "deep"), ("1.tif", "deep"), ("1.pgm", "deep"), ("1.png", "P"), ("1.jpg", "CMYK")],
)
def test_pictures_of_any_depth_and_mode_look_as_they_should(tmp_path, frames, name, kind):
    if kind == "deep":
        expected = frames[0, :, :, 1:2]
        Image.fromarray(expected[..., 0].astype(np.uint16) * 257).save(tmp_path / name)
    else:
        picture = Image.fromarray(frames[0]).convert(kind)
        picture.save(tmp_path / name, quality=100)
        expected = np.asarray(picture.convert("RGB"))
    assert difference(pixels_of(open_video(tmp_path / name))[0], expected) < 0.5


def test_what_is_transparent_is_black(tmp_path, frames):
    alpha = np.tile(np.uint8([0, 128, 255]), (144, 64))[..., None]
    Image.fromarray(np.concatenate([frames[0], alpha], axis=2)).save(tmp_path / "1.png")
    assert difference(pixels_of(open_video(tmp_path / "1.png"))[0], alpha / 255 * frames[0]) < 0.5


def test_a_gif_keeps_its_delays_and_says_where_it_is_cut(tmp_path, frames):
    path, small = tmp_path / "a.gif", frames[:60:10, ::2, ::2]
    path.write_bytes(encode_picture(small, ".gif", duration=[500, 40, 40, 0, 40, 40]))
    video, expected_s = open_video(path), [0, 0.5, 0.54, 0.58, 0.68, 0.72]
    assert list(times_of(video)) == list(video.times_s()) == expected_s and video.fps == 25
    assert difference(pixels_of(video), small) < 4
    assert [each.number for each in open_video(path, start_s=0.55).pictures()] == [3, 4, 5]
    path.write_bytes(path.read_bytes()[:-300])
    times_s, damage = open_video(path).listing()
    assert list(times_s) == expected_s[:5] and "near frame 5" in damage


def test_a_broken_picture_is_named(tmp_path, frames):
    for number in range(3):
        (tmp_path / f"{number}.jpg").write_bytes(encode_picture(frames[number], ".jpg"))
    (tmp_path / "2.jpg").write_text("not found")
    with pytest.raises(DamagedVideo, match=r"frame 2: .*2\.jpg: is not a picture"):
        times_of(open_video(tmp_path, fps=1))


@pytest.mark.parametrize("name", ["a.avi", "%d.jpg"])
def test_jpegs_are_decoded_no_larger_than_is_needed(tmp_path, frames, name):
    path = encode(tmp_path / name, frames[:3], 20, "mjpeg", "yuvj420p", options={"qmax": "2"})
    video = open_video(path if path.exists() else tmp_path, fps=20)
    form = Reduction(16, 16, "rgb24")
    small = video.reduced_to([form])
    assert next(small.pictures()).frame.width == 48
    assert next(small.pictures(for_display=True)).frame.width == 192
    assert next(video.reduced_to([form, REDUCTION]).pictures()).frame.width == 192
    in_full = [video.reducer(form)(picture.frame) for picture in video.pictures()]
    assert difference(reduced(video, form), np.array(in_full)) < 2


def _planes(rgb, red, blue):
    luma = rgb @ [red, 1 - red - blue, blue]
    return luma, (rgb[..., 2] - luma) / (2 - 2 * blue), (rgb[..., 0] - luma) / (2 - 2 * red)


def _ycgco(rgb):
    return rgb @ [0.25, 0.5, 0.25], rgb @ [-0.25, 0.5, -0.25], rgb @ [0.5, 0, -0.5]


def _constant_luminance(rgb):
    luma = 1.099 * (((rgb + 0.099) / 1.099) ** (1 / 0.45) @ [0.2627, 0.678, 0.0593]) ** 0.45 - 0.099
    blue, red = rgb[..., 2] - luma, rgb[..., 0] - luma
    return luma, blue / np.where(blue > 0, 1.5816, 1.9404), red / np.where(red > 0, 0.9936, 1.7184)


def _stored(planes, full_range=False, chroma_span=224):
    luma, *chroma = planes
    black, span, chroma_span = (0, 255, 255) if full_range else (16, 219, chroma_span)
    stored = [black + span * luma, *(128 + chroma_span * each for each in chroma)]
    return np.round(stored).astype(np.uint8)


def _tagged(path, planes, matrix, full_range=False):
    with av.open(str(path), "w") as container:
        stream = container.add_stream("libx264", 1, {"qp": "0"}, width=64, height=64)
        encoder = stream.codec_context
        encoder.pix_fmt, encoder.colorspace, encoder.color_range = "yuv444p", matrix, 1 + full_range
        container.mux(
            [*stream.encode(av.VideoFrame.from_ndarray(planes, "yuv444p")), *stream.encode()]
        )
    return open_video(path)


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    ("matrix", "to_planes"),
    [
        (1, partial(_planes, red=0.2126, blue=0.0722)),
        (6, partial(_planes, red=0.299, blue=0.114)),
        (8, _ycgco),
        (9, partial(_planes, red=0.2627, blue=0.0593)),
        (10, _constant_luminance),
    ],
)
def test_colours_follow_the_videos_own_matrix_and_range(
    tmp_path, rng, matrix, to_planes, full_range
):
    rgb = rng.uniform(0.15, 0.9, (4, 4, 3)).repeat(16, 0).repeat(16, 1)
    planes = _stored(to_planes(rgb), full_range, 219 if matrix == 8 else 224)
    video = _tagged(tmp_path / "a.mp4", planes, matrix, full_range)
    assert difference(pixels_of(video)[0], 255 * rgb) < 1
    expected = _stored(_planes(rgb, 0.299, 0.114))
    assert difference(reduced(video, REDUCTION)[0], expected) < 1
    assert difference(reduced(video, Reduction(4, 4, "yuv444p"))[0], expected[:, ::16, ::16]) < 1


def test_every_colour_tag_is_read(tmp_path):
    grey = np.linspace(0, 1, 64)[None].repeat(64, 0)
    for matrix in range(1, 16):
        video = _tagged(tmp_path / "a.mp4", _stored([grey, 0 * grey, 0 * grey]), matrix)
        assert difference(pixels_of(video)[0], 255 * grey[..., None]) < 1.5
        assert difference(reduced(video, REDUCTION)[0, 0], 16 + 219 * grey) < 1.5


@pytest.mark.parametrize(("name", "codec"), CONTAINERS[:4])
@pytest.mark.parametrize("share", [0.6, 0.9])
def test_a_cut_file_gives_its_frames_and_then_says_so(tmp_path, frames, name, codec, share):
    path = encode(tmp_path / name, frames, codec=codec)
    path.write_bytes(path.read_bytes()[: int(path.stat().st_size * share)])
    kept = []
    with pytest.raises(DamagedVideo, match=r"near frame \d+"):
        kept.extend(open_video(path).pictures())
    assert 20 < len(kept) < len(frames)
    assert "cut short" in open_video(path).listing().damage


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv"])
def test_sound_that_outlasts_the_picture_is_no_damage(tmp_path, frames, name):
    assert len(times_of(open_video(encode(tmp_path / name, frames[:20], audio_s=3)))) == 20


@pytest.mark.parametrize(
    ("source", "options", "cause"),
    [
        (np.zeros((2, 8, 8, 3), np.uint8), {}, "give fps"),
        (np.zeros((2, 8, 8, 3)), {"fps": 30}, "uint8"),
        (np.zeros((8, 8, 3), np.uint8), {"fps": 30}, "time, height"),
        (np.zeros((2, 3, 8, 8), np.uint8), {"fps": 30}, "height, width, 3"),
        (np.zeros((0, 8, 8, 3), np.uint8), {"fps": 30}, "no frames"),
        (np.zeros((2, 8, 8, 3), np.uint8), {"fps": 0}, "fps must"),
        (np.zeros((2, 8, 8, 3), np.uint8), {"fps": 1e-5}, "24 hours"),
        (np.zeros((1, 2, 9000, 3), np.uint8), {"fps": 30}, "8192 pixels"),
        (np.zeros((2, 8, 8, 3), np.uint8), {"fps": 30, "start_s": 2, "end_s": 1}, "before the end"),
        (np.zeros((2, 8, 8, 3), np.uint8), {"fps": 30, "start_s": 2}, "no frame from 2 s"),
    ],
)
def test_bad_input_is_refused_by_name(source, options, cause):
    with pytest.raises(InputError, match=cause):
        times_of(open_video(source, **options))


def test_written_video_keeps_times_and_colours(tmp_path, frames):
    times_s = [0, 0.04, 0.3, 0.31]
    write_video(tmp_path / "a.mp4", zip(times_s, frames[:4, :143, :191], strict=True), fps=25)
    video = open_video(tmp_path / "a.mp4")
    np.testing.assert_allclose(times_of(video), times_s, atol=1e-4)
    assert difference(pixels_of(video)[:, :143, :191], frames[:4, :143, :191]) < 4


def test_frames_that_share_a_timestamp_each_count(frames, tmp_path):
    times_ms, options = np.arange(60) // 2 * 100, {"g": "5", "bf": "0"}
    source = encode(tmp_path / "a.mkv", frames[:60], options=options)
    with av.open(source) as old, av.open(tmp_path / "b.mkv", "w") as new:
        stream = new.add_stream_from_template(old.streams.video[0])
        for time_ms, packet in zip(times_ms, old.demux(), strict=False):
            packet.pts = packet.dts = int(time_ms)
            packet.stream = stream
            new.mux(packet)
    np.testing.assert_allclose(open_video(tmp_path / "b.mkv").times_s(), times_ms / 1000)
    assert next(open_video(tmp_path / "b.mkv", start_s=1.55).pictures()).number == 32
