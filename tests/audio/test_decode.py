import struct
from itertools import chain, repeat

import numpy as np
import pytest
import soundfile
import soxr
from mutagen.id3 import APIC, ID3

from bnsumd.audio import container, decode, frames
from bnsumd.audio.container import ContainerReader
from bnsumd.audio.decode import NotAudioError, blocks, excerpts, live_blocks
from bnsumd.audio.mono import Resampler
from bnsumd.errors import BnsumdError
from bnsumd.span import RATE, Span
from tests.rigs.ffmpeg import encode, ffmpeg

SECONDS = 12
SPANS = [
    Span.from_seconds(*times) for times in ((0, 0.4), (3.3, 4), (4, 4.5), (4.4, 4.7), (8.017, 9), (11, 11.8))
]
FORMATS = {
    "cbr.mp3": (44_100, 2),
    "vbr.mp3": (48_000, 2, "-q:a", 5),
    "bare-vbr.mp3": (44_100, 1, "-q:a", 5, "-write_xing", 0),
    "thin.mp3": (12_000, 2, "-b:a", "24k"),
    "radio.mp2": (48_000, 2),
    "adts.aac": (32_000, 1),
    "aac.m4a": (44_100, 2),
    "alac.m4a": (44_100, 1, "-c:a", "alac"),
    "vorbis.ogg": (22_050, 1, "-c:a", "libvorbis"),
    "stereo-vorbis.ogg": (44_100, 2, "-c:a", "libvorbis"),
    "fine-vorbis.ogg": (44_100, 2, "-c:a", "libvorbis", "-q:a", 9),
    "mono.flac": (16_000, 1),
    "piped.wav": (8_000, 1, "-seekable", 0),
    "fragments.m4a": (22_050, 1, "-movflags", "empty_moov", "-frag_duration", 1_000_000),
    "mp2.ts": (32_000, 1),
    "other-pid.ts": (48_000, 2, "-c:a", "ac3", "-b:a", "256k", "-mpegts_start_pid", 800),
    "radio.loas": (24_000, 1, "-c:a", "aac", "-f", "latm"),
    "bare.ac3": (44_100, 2, "-b:a", "256k"),
    "bare.eac3": (48_000, 1, "-b:a", "192k"),
    "speech.opus": (48_000, 1, "-b:a", "32k"),
    "opus.webm": (48_000, 2),
    "surround.flac": (24_000, 6),
    "eight.wav": (8_000, 2, "-c:a", "pcm_u8"),
    "float.wav": (192_000, 1, "-c:a", "pcm_f64le"),
    "many.wav": (16_000, 8, "-c:a", "pcm_s24le"),
    "telephone.wav": (8_000, 1, "-c:a", "pcm_mulaw"),
    "planes.m4a": (16_000, 8, "-af", "channelmap=channel_layout=7.1(wide)", "-c:a", "alac"),
    "aac.mkv": (44_100, 1, "-c:a", "aac"),
    "aac.ts": (48_000, 2, "-c:a", "aac"),
}
_made = {}


def sound(rate, channels=1, seconds=SECONDS):
    """Bursts of noise below 1.5 kHz, which codecs keep well, and which match themselves at one shift only."""
    random = np.random.default_rng(1)
    noise = random.normal(0, 0.1, seconds * 3000) * np.repeat(random.uniform(0.1, 1, seconds * 10), 300)
    return np.tile(soxr.resample(noise, 3000, rate)[:, None], channels)


def make(folder, name):
    if name not in _made:
        rate, channels, *options = FORMATS[name]
        _made[name] = encode(folder / name, sound(rate, channels), rate, *options).read_bytes()
    (folder / name).write_bytes(_made[name])
    return folder / name


def heard(path):
    return np.concatenate(list(blocks(path)))


def streamed(data):
    resampler, chunks = Resampler(), (data[at : at + 1400] for at in range(0, len(data), 1400))
    return np.concatenate(
        [*(resampler.push(*block) for block in live_blocks(chunks, 0.5)), resampler.finish()]
    )


def assert_cuts_agree(path, spans=SPANS, tolerance=0.2):
    whole = heard(path)
    for span, excerpt in zip(spans, excerpts(path, spans), strict=True):
        expected = whole[span.start : span.end]
        # One sample out would leave an error of a third of the signal.
        assert np.std(excerpt - expected) < tolerance * np.std(expected), span


@pytest.mark.parametrize("name", FORMATS)
def test_every_format_is_read_whatever_its_name_and_cuts_agree(tmp_path, name):
    path = make(tmp_path, name).rename(tmp_path / "concat:episode%d.m3u8")
    audio = heard(path)
    assert audio.dtype == np.float32
    assert len(audio) / RATE == pytest.approx(SECONDS, abs=0.1)
    assert np.std(audio) == pytest.approx(np.std(sound(RATE)), rel=0.2)
    assert_cuts_agree(path)


@pytest.mark.parametrize("name", ["cbr.mp3", "vbr.mp3", "aac.m4a", "speech.opus", "vorbis.ogg"])
def test_gapless_files_start_on_their_first_sample(tmp_path, name):
    original = sound(RATE)[: 5 * RATE, 0]
    assert np.corrcoef(heard(make(tmp_path, name))[: 5 * RATE], original)[0, 1] > 0.97


@pytest.mark.parametrize(
    "name", ["bare-vbr.mp3", "aac.m4a", "fragments.m4a", "eight.wav", "many.wav", "vorbis.ogg", "opus.webm"]
)
def test_any_spans_agree_with_the_whole(tmp_path, name):
    path, random = make(tmp_path, name), np.random.default_rng(2)
    for _ in range(8):
        starts = np.sort(random.integers(0, (SECONDS - 1) * RATE, 3)).tolist()
        assert_cuts_agree(path, [Span(start, start + int(random.integers(800, RATE))) for start in starts])


def test_an_mp4_whose_timestamps_have_a_hole_is_counted_not_believed(tmp_path):
    path = encode(tmp_path / "hole.m4a", sound(RATE), RATE, "-af", "asetpts='PTS+gte(T,2)/TB'")
    assert len(heard(path)) / RATE == pytest.approx(SECONDS, abs=0.1)
    assert_cuts_agree(path, [Span.from_seconds(10, 11)])


def test_an_mp4_ends_with_its_main_track(tmp_path):
    inputs = ("-t", 3, "-i", make(tmp_path, "aac.m4a"), "-i", make(tmp_path, "cbr.mp3"))
    ffmpeg(*inputs, "-map", 0, "-map", 1, "-c", "copy", path := tmp_path / "two.mp4")
    assert len(heard(path)) / RATE == pytest.approx(3, abs=0.1)


def test_a_transport_stream_that_is_mostly_padding_loses_nothing(tmp_path):
    path = encode(tmp_path / "padded.ts", sound(RATE, seconds=4), RATE, "-b:a", "48k", "-muxrate", "12M")
    assert len(heard(path)) / RATE == pytest.approx(4, abs=0.1)


def test_a_video_gives_its_sound(tmp_path):
    picture = ("-f", "lavfi", "-i", f"color=s=32x32:r=5:d={SECONDS}")
    ffmpeg(*picture, "-i", make(tmp_path, "aac.m4a"), "-c:v", "mpeg4", "-c:a", "copy", tmp_path / "tv.mp4")
    assert_cuts_agree(tmp_path / "tv.mp4")
    ffmpeg(*picture, "-c:v", "mpeg4", tmp_path / "mute.mp4")
    with pytest.raises(NotAudioError, match="no sound track"):
        heard(tmp_path / "mute.mp4")


@pytest.mark.parametrize("silent", [0, 1])
def test_the_sound_track_that_has_sound_is_chosen_whatever_its_channels(tmp_path, silent):
    inputs = ("-i", make(tmp_path, "aac.m4a"), "-f", "lavfi", "-i", "anullsrc=cl=5.1:r=48000")
    tracks = ("-map", 1 - silent, "-map", silent, f"-c:a:{silent}", "ac3")
    ffmpeg(*inputs, "-f", "lavfi", "-i", "color=s=32x32:r=5", *tracks, "-map", 2, "-t", 4, tmp_path / "tv.ts")
    assert np.std(heard(tmp_path / "tv.ts")) > 0.03
    assert_cuts_agree(tmp_path / "tv.ts", [Span(2 * RATE, 3 * RATE)])


@pytest.mark.parametrize("flags", [("0", "default"), ("visual_impaired", "0")])
def test_the_default_track_comes_first_and_audio_description_last(tmp_path, flags):
    inputs = ("-f", "lavfi", "-i", "sine", "-i", make(tmp_path, "mono.flac"), "-map", 0, "-map", 1, "-t", 3)
    marks = ("-disposition:0", flags[0], "-disposition:1", flags[1])
    ffmpeg(*inputs, *marks, "-c:a", "flac", tmp_path / "tv.mkv")
    assert np.corrcoef(heard(tmp_path / "tv.mkv")[:RATE], sound(RATE)[:RATE, 0])[0, 1] > 0.97


@pytest.mark.parametrize(
    "names",
    [
        "cbr.mp3 cbr.mp3 thin.mp3 bare-vbr.mp3 vbr.mp3",
        "stereo-vorbis.ogg fine-vorbis.ogg vorbis.ogg speech.opus speech.opus",
        "cbr.mp3 adts.aac radio.mp2 vorbis.ogg radio.mp2",
        "aac.ts mp2.ts other-pid.ts aac.ts adts.aac",
    ],
)
def test_inserted_adverts_and_chained_streams_are_read_in_a_file_and_on_the_air(tmp_path, names):
    path, count = tmp_path / "joined", len(names.split())
    tags = {name: b"TAG" + bytes(125) if name.endswith("mp3") else b"" for name in names.split()}
    path.write_bytes(b"".join(make(tmp_path, name).read_bytes() + tags[name] for name in names.split()))
    for audio in (streamed(path.read_bytes()), heard(path)):
        assert len(audio) / RATE == pytest.approx(SECONDS * count, abs=0.1 * count)
        levels = [np.std(part) for part in np.array_split(audio, count)]
        assert levels == pytest.approx([np.std(sound(RATE))] * count, rel=0.2)
    # Each change of rate may round the place by part of a sample.
    spans = [Span.from_seconds(end - 3, end - 2) for end in range(SECONDS, SECONDS * count + 1, SECONDS)]
    assert_cuts_agree(path, spans, tolerance=0.5)


@pytest.mark.parametrize("name", ["cbr.mp3", "adts.aac", "aac.m4a", "vorbis.ogg", "eight.wav", "aac.ts"])
def test_a_web_page_ahead_of_the_audio_is_passed_over(tmp_path, name):
    clean, path = make(tmp_path, name), tmp_path / "episode"
    path.write_bytes(b"<!DOCTYPE html><p>Go GET it</p>\n" * 10_000 + clean.read_bytes())
    audio, expected = heard(path), heard(clean)[: 10 * RATE]
    assert len(audio) / RATE == pytest.approx(SECONDS, abs=0.1)
    assert np.array_equal(audio[: len(expected)], expected)


@pytest.mark.parametrize("name", ["cbr.mp3", "adts.aac", "aac.ts", "radio.loas", "bare.ac3"])
def test_a_station_is_heard_from_the_middle_of_a_frame(tmp_path, name):
    data = make(tmp_path, name).read_bytes()
    assert len(streamed(data[len(data) // 4 + 7 :])) / RATE == pytest.approx(0.75 * SECONDS, abs=0.5)


def test_tags_between_the_segments_of_a_stream_leave_no_click(tmp_path):
    data = make(tmp_path, "adts.aac").read_bytes()
    second = data.index(data[:3], len(data) // 2)
    tagged = data[:second] + b"ID3\4\0\0\0\0\0\5hello" + data[second:]
    assert np.allclose(streamed(tagged), streamed(data), atol=1e-6)


@pytest.mark.parametrize("frames", [20, 480, 2**31 - 1])
def test_a_lying_vbr_header_is_not_believed(tmp_path, frames):
    path = make(tmp_path, "vbr.mp3")
    data = bytearray(path.read_bytes())
    struct.pack_into(">I", data, data.index(b"Xing") + 8, frames)
    path.write_bytes(data)
    assert len(heard(path)) / RATE == pytest.approx(SECONDS, abs=0.1)
    assert_cuts_agree(path)


@pytest.mark.parametrize(
    "name", ["cbr.mp3", "adts.aac", "vorbis.ogg", "surround.flac", "many.wav", "opus.webm"]
)
def test_a_cut_off_file_gives_what_it_holds(tmp_path, name):
    path = make(tmp_path, name)
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2 + 1])
    assert 4 < len(heard(path)) / RATE < 7
    with pytest.raises(NotAudioError, match="shorter than when it was analysed"):
        next(excerpts(path, [Span.from_seconds(8, 10)]))


@pytest.mark.parametrize("name", ["cbr.mp3", "adts.aac", "speech.opus", "mono.flac", "aac.ts", "radio.loas"])
def test_damage_makes_no_noise_and_loses_neither_the_rest_nor_the_place(tmp_path, name):
    clean, path = make(tmp_path, name).read_bytes(), tmp_path / name
    for seed in range(3):
        data, random = bytearray(clean), np.random.default_rng(seed)
        for at in random.integers(len(data) // 8, len(data) // 2, 3):
            data[at : at + random.integers(1, 400)] = random.bytes(300 * seed)
        path.write_bytes(data)
        for audio in (streamed(bytes(data)), heard(path)):
            assert SECONDS - 4.1 < len(audio) / RATE < SECONDS + 0.2
            assert np.std(audio) < 1.5 * np.std(sound(RATE))
        assert_cuts_agree(path, [Span(len(audio) - 2 * RATE, len(audio) - RATE)])


def test_a_stream_that_is_spliced_twice_a_second_plays_on(tmp_path):
    data, random = make(tmp_path, "adts.aac").read_bytes(), np.random.default_rng(0)
    step = len(data) // (2 * SECONDS)
    audio = streamed(
        b"".join(data[at : at + step - random.integers(1, 200)] for at in range(0, len(data), step))
    )
    assert len(audio) / RATE > 0.85 * SECONDS
    assert np.abs(audio).max() < 1.2 * np.abs(sound(RATE)).max()


def test_a_stream_that_turns_to_junk_for_good_is_given_up(tmp_path):
    chunks = chain([make(tmp_path, "vorbis.ogg").read_bytes()], repeat(bytes(4096)))
    with pytest.raises(NotAudioError, match="no longer audio"):
        list(live_blocks(chunks, 0.5))


def test_a_frame_that_decodes_far_beyond_full_scale_is_silenced(tmp_path):
    audio = sound(RATE, seconds=2)[:, 0]
    audio[RATE : RATE + 200] *= 500
    found = heard(encode(tmp_path / "burst.ogg", audio, RATE, "-c:a", "libvorbis"))
    assert np.abs(found).max() < 1 and np.std(found) > 0.03


@pytest.mark.parametrize("name", ["vbr.mp3", "aac.m4a", "speech.opus"])
def test_excerpts_decode_little_else(tmp_path, monkeypatch, name):
    decoded = []

    def counted(decode):
        def counting(*arguments):
            decoded.extend(frames := decode(*arguments))
            return frames

        return counting

    for owner, function in ((frames, "decode_run"), (container, "decode_run"), (ContainerReader, "_decode")):
        monkeypatch.setattr(owner, function, counted(getattr(owner, function)))
    list(excerpts(make(tmp_path, name), [Span.from_seconds(10, 10.5)]))
    assert 0.5 < sum(frame.samples / frame.sample_rate for frame in decoded) < 2.5


@pytest.mark.parametrize("edit", [(), ("-ss", 2.5), ("-itsoffset", 3)], ids=["whole", "trimmed", "delayed"])
def test_an_mp4_that_is_decoded_in_runs_gives_the_samples_that_ffmpeg_does(tmp_path, edit):
    ffmpeg(*edit, "-i", make(tmp_path, "aac.m4a"), "-c", "copy", path := tmp_path / "edited.m4a")
    ffmpeg("-i", path, "-c:a", "pcm_f32le", tmp_path / "plain.wav")
    audio, expected = heard(path), heard(tmp_path / "plain.wav")
    assert len(audio) == pytest.approx(len(expected), abs=RATE / 40)  # FFmpeg 5 leaves the padding at the end
    assert np.allclose(audio[: 9 * RATE], expected[: 9 * RATE], atol=1e-3)


def test_a_damaged_packet_of_an_mp4_costs_neither_its_neighbours_nor_the_place(tmp_path):
    path = make(tmp_path, "aac.m4a")
    clean, data = heard(path), bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 500] = b"\xff" * 500
    path.write_bytes(data)
    assert np.mean(np.abs(heard(path) - clean) > 0.01) < 0.015


def test_excerpts_keep_what_the_diarizer_cannot_hear(tmp_path):
    tone = 0.3 * np.sin(2 * np.pi * 13_000 * np.arange(3 * 48_000) / 48_000)
    (excerpt,) = excerpts(encode(tmp_path / "bright.flac", tone, 48_000), [Span(RATE, 2 * RATE)], 44_100)
    assert len(excerpt) == 44_100
    assert np.std(excerpt) == pytest.approx(np.std(tone), rel=0.05)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf\n<!DOCTYPE html><html><body>Not found</body></html>" * 40, "web page"),
        (b'<?xml version="1.0"?><rss></rss>', "is a feed"),
        (b"#EXTM3U\n#EXT-X-TARGETDURATION:12\n#EXTINF:12,\ncbr.mp3\n#EXT-X-ENDLIST\n", "playlist"),
        (b"ffconcat version 1.0\nfile cbr.mp3\n", "playlist"),
        (b'{"error": "expired"}', "not audio"),
        (np.random.default_rng(0).bytes(200_000), "not audio"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_audio_is_named(tmp_path, monkeypatch, content, cause):
    monkeypatch.chdir(make(tmp_path, "cbr.mp3").parent)
    (tmp_path / "news.mp3").write_bytes(content)
    with pytest.raises(NotAudioError, match=f"news.mp3.*{cause}"):
        heard(tmp_path / "news.mp3")


def test_an_mp4_without_its_index_and_a_missing_file_are_named(tmp_path):
    path = make(tmp_path, "aac.m4a")
    path.write_bytes(path.read_bytes()[:20_000])
    with pytest.raises(NotAudioError, match="cut off"):
        heard(path)
    with pytest.raises(BnsumdError, match="does not exist"):
        heard(tmp_path / "absent.mp3")


@pytest.mark.parametrize("name", ["cbr.mp3", "surround.flac", "opus.webm"])
def test_a_recording_past_the_limit_is_refused_before_any_is_heard(tmp_path, monkeypatch, name):
    monkeypatch.setattr(decode, "MAX_HOURS", 5 / 3600)
    with pytest.raises(NotAudioError, match="longer than the limit"):
        next(blocks(make(tmp_path, name)))


@pytest.mark.parametrize(("rate", "channels"), [(1, 1), (2**30, 1), (8000, 200)])
def test_a_header_that_would_exhaust_memory_is_refused(tmp_path, rate, channels):
    soundfile.write(tmp_path / "odd.wav", np.zeros((20_000, channels)), rate, "PCM_U8")
    with pytest.raises(NotAudioError, match="cannot be right"):
        heard(tmp_path / "odd.wav")


@pytest.mark.parametrize("size", [0, 2**31, 2**32 - 1])
def test_a_wav_whose_recorder_never_finished_its_header_is_read(tmp_path, size):
    path = make(tmp_path, "eight.wav")
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"data") + 4, size)
    path.write_bytes(data)
    assert len(heard(path)) == SECONDS * RATE


def test_large_cover_art_hides_neither_of_two_joined_mp3s(tmp_path):
    path = make(tmp_path, "cbr.mp3")
    tags = ID3(path)
    tags.add(APIC(mime="image/jpeg", data=np.random.default_rng(0).bytes(3_000_000)))
    tags.save()
    path.write_bytes(path.read_bytes() * 2)
    assert len(heard(path)) / RATE == pytest.approx(2 * SECONDS, abs=0.2)
    assert_cuts_agree(path, [Span.from_seconds(20, 21)])


def test_the_limit_holds_when_the_header_understates(tmp_path, monkeypatch):
    monkeypatch.setattr(decode, "MAX_HOURS", 5 / 3600)
    monkeypatch.setattr(decode, "stated_seconds", lambda path: 1)
    with pytest.raises(NotAudioError, match="longer than the limit"):
        heard(make(tmp_path, "cbr.mp3"))
