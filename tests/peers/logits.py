"""Prints the Python example's logits: logits.py WEIGHTS INPUT"""

import sys
from pathlib import Path

from resnet import Archive, ResNet

images = Archive.new_from_file(sys.argv[2]).get_tensor("images")
print(*ResNet(Path(sys.argv[1])).run(images).to_doubles(), sep="\n")
