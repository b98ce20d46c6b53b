"""Things that people draw over their photos. Each takes and returns a Pillow RGB image."""

import math

from PIL import Image, ImageDraw, ImageFont

from tests.scenes import view


def _text(image, xy, text, height, alpha=255, anchor="mm", colour=(255, 255, 255)):
    layer = Image.new("RGBA", image.size, (*colour, 0))
    font = ImageFont.load_default(height)
    ImageDraw.Draw(layer).text(xy, text, (*colour, alpha), font, anchor, stroke_width=height // 30)
    return layer


def _over(image, layer):
    return Image.alpha_composite(image.convert("RGBA"), layer).convert("RGB")


def _logo(width):
    return Image.fromarray(view(9000, size=(320, 240))).resize((width, width * 3 // 4))


def date_stamp(image):
    corner = (image.width - 20, image.height - 20)
    text = f"2024/06/{image.getpixel((9, 9))[0] % 30 + 1:02} 14:35:08"
    return _over(image, _text(image, corner, text, image.width // 20, 255, "rs", (255, 170, 0)))


def caption_bar(image):
    image, top = image.copy(), image.height * 0.82
    ImageDraw.Draw(image).rectangle((0, top, *image.size), "black")
    text = "© Example Photography Studio\nwww.example.org | all rights reserved"
    return _over(
        image, _text(image, (20, image.height * 0.91), text, image.height // 17, 255, "lm")
    )


def large_logo(image):
    image, logo = image.copy(), _logo(min(image.size) * 7 // 10)
    image.paste(logo, ((image.width - logo.width) // 2, (image.height - logo.height) // 2))
    return image


def corner_logos(image):
    """Of a fixed size in pixels, so each moves in its own way from one image size to another."""
    image, logo = image.copy(), _logo(170)
    image.paste(logo, (10, 10))
    image.paste(logo.transpose(Image.Transpose.FLIP_LEFT_RIGHT), (image.width - 180, 10))
    return date_stamp(image)


def faint_text(image):
    centre, text = (image.width / 2, image.height / 2), "PROOF ©2024\nExample Studio\ndo not copy"
    return _over(image, _text(image, centre, text, image.width // 8, 130))


def diagonal_text(image):
    """From corner to corner, so its angle depends on the image's shape."""
    side = max(image.size)
    text = "© Example Stock Images\nPreview 8361 - not for sale"
    layer = _text(Image.new("L", (side, side)), (side / 2, side / 2), text, side // 14, 220)
    layer = layer.rotate(math.degrees(math.atan2(image.height, image.width)), Image.BICUBIC)
    left, top = (side - image.width) // 2, (side - image.height) // 2
    return _over(image, layer.crop((left, top, left + image.width, top + image.height)))


def tiled_text(image):
    text = "\n".join("   " * (row % 3) + "© example stock   " * 9 for row in range(40))
    centre = (image.width / 2, image.height / 2)
    return _over(image, _text(image, centre, text.replace("\n", "\n\n"), image.width // 20, 150))


def frame(image):
    """An ornate border, stretched to the image's shape."""
    border = Image.fromarray(view(9001)).resize(image.size)
    left, top = image.width // 8, image.height // 8
    border.paste(image.resize((image.width - 2 * left, image.height - 2 * top)), (left, top))
    return border


OVERLAYS = [
    date_stamp,
    caption_bar,
    large_logo,
    corner_logos,
    faint_text,
    diagonal_text,
    tiled_text,
    frame,
]
