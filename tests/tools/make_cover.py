"""Draws the cover: a broadcast's waveform rising as the sun, with its leads lit.

python -m tests.tools.make_cover (needs matplotlib, for its font and for Pillow)
"""

from pathlib import Path

import matplotlib
import numpy as np
from PIL import Image, ImageDraw, ImageFont

SIZE, OVERSAMPLING = 1400, 3
NIGHT, DIM, AMBER, PAPER = "#14213d", "#3d5283", "#fcb32b", "#f7f3ea"
BARS, LEADS = 23, (3, 4, 10, 11, 12, 17, 18)


def main():
    unit = SIZE * OVERSAMPLING / 100
    image = Image.new("RGB", (SIZE * OVERSAMPLING,) * 2, NIGHT)
    draw = ImageDraw.Draw(image)
    horizon, radius = 55, 41
    pitch = 2 * radius / (BARS + 1)
    for bar in range(BARS):
        x = (bar - BARS // 2) * pitch
        box = (50 + x - 0.33 * pitch, horizon - np.sqrt(radius**2 - x**2), 50 + x + 0.33 * pitch, horizon)
        draw.rounded_rectangle([edge * unit for edge in box], pitch * unit, AMBER if bar in LEADS else DIM)
    fonts = Path(matplotlib.get_data_path()) / "fonts" / "ttf"
    font = ImageFont.truetype(fonts / "DejaVuSans-Bold.ttf", round(14.5 * unit))
    draw.text((50 * unit, 73 * unit), "The news,", PAPER, font, anchor="ms")
    draw.text((50 * unit, 88.5 * unit), "in brief", AMBER, font, anchor="ms")
    cover = Path(__file__).resolve().parents[2] / "bnsumd" / "edition" / "cover.png"
    image.resize((SIZE, SIZE), Image.Resampling.BOX).save(cover, optimize=True)


if __name__ == "__main__":
    main()
