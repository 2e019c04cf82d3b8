"""Draws the images in samples/: light garments on black, as in Fashion-MNIST. Needs Pillow."""

from pathlib import Path

from PIL import Image, ImageDraw, ImageFilter

FOLDER = Path(__file__).parent / "samples"
GRID = 28
ZOOM = 4
CLOTH = 190

# The corners of each outline on the grid, as x,y.
OUTLINES = {
    "t-shirt": "10,1 14,4 18,1 23,3 26,10 22,11 21,8 21,27 7,27 7,8 6,11 2,10 5,3",
    "trouser": "9,0 19,0 20,8 19,28 16,28 14,8 12,28 9,28 8,8",
    "dress": "11,0 14,3 17,0 18,5 17,11 22,27 14,28 6,27 11,11 10,5",
    "bag": "2,10 8,10 10,3 18,3 20,10 18,10 17,5 11,5 10,10 26,10 27,25 1,25",
    "ankle-boot": "15,5 20,7 26,5 27,15 27,23 21,23 21,20 13,23 0,22 1,19 10,16 14,11",
}


def draw(outline: str) -> Image.Image:
    corners = [corner.split(",") for corner in outline.split()]
    image = Image.new("L", (GRID * ZOOM, GRID * ZOOM))
    ImageDraw.Draw(image).polygon([(int(x) * ZOOM, int(y) * ZOOM) for x, y in corners], CLOTH)
    return image.filter(ImageFilter.GaussianBlur(ZOOM / 3))


if __name__ == "__main__":
    for name, outline in OUTLINES.items():
        draw(outline).save(FOLDER / f"{name}.png", optimize=True)
