"""Convert one of OpenAI's Whisper models for faster-whisper, where the ready-made ones cannot be had.

    pip install ctranslate2 transformers torch
    python tests/tools/convert_whisper.py tiny

The tests look in the same folder: $BNSUMD_WHISPER_DIR, else ~/.cache/bnsumd/whisper.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path


def model_folder(size):
    return Path(os.environ.get("BNSUMD_WHISPER_DIR", Path.home() / ".cache/bnsumd/whisper")) / size


def convert(size):
    folder = model_folder(size)
    if not folder.exists():
        partial = folder.with_suffix(".partial")
        converter = Path(sys.executable).with_name("ct2-transformers-converter")
        options = ["--quantization", "int8", "--force", "--copy_files", "tokenizer.json"]
        subprocess.run(
            [converter, "--model", f"openai/whisper-{size}", "--output_dir", partial, *options], check=True
        )
        shutil.move(partial, folder)
    return folder


if __name__ == "__main__":
    for size in sys.argv[1:] or ["tiny"]:
        print(convert(size))
