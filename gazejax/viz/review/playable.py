"""A file that browsers play, in which each frame is at the time that gazejax gives it."""

from pathlib import Path

from gazejax.files import Output
from gazejax.video import Video
from gazejax.video.container import VideoFile
from gazejax.video.encode import write_video


def playable_file(video: Video, page: Output, progress: bool = False) -> Path:
    """Gives the video's own file if browsers play it, and otherwise a copy beside the page."""
    if isinstance(video, VideoFile):
        return video.files[0]
    copy, upright = page.path.with_suffix(".playable.mp4"), video.reducer()
    write_video(copy, ((each.time_s, upright(each.frame)) for each in video.pictures()), video.fps)
    return copy
