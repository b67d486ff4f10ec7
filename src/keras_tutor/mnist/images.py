"""Turning a photo or drawing into what MNIST's digits look like."""

import os

import numpy as np
from PIL import Image, ImageOps
from scipy import ndimage

MAX_PIXELS = 80_000_000
WORKING_SIZE = 480
STROKE = 0.12  # MNIST's usual pen width, as a share of the digit's size


def prepare_image(path: str | os.PathLike) -> np.ndarray:
    """Read a picture of one digit, of up to 80 megapixels, as a (28, 28) `uint8` image.

    The digit may be dark on light or the reverse, off centre, thin, or on unevenly lit paper.
    As in MNIST, the result is light on black, fitted into 20 pixels and centred by its mass.

    Examples
    --------
    >>> import tempfile
    >>> picture = Image.new("RGB", (400, 300), "white")
    >>> picture.paste("navy", (50, 40, 56, 200))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     picture.save(f"{folder}/one.png")
    ...     digit = prepare_image(f"{folder}/one.png")
    >>> digit.shape, int(digit.any(axis=1).sum())
    ((28, 28), 20)
    """
    grey = _read_grey(path)
    if min(grey.shape) > 100:
        grey = ndimage.gaussian_filter(grey, 0.6)  # calms a camera's grain
    detail = np.abs(grey - ndimage.uniform_filter(grey, max(grey.shape) // 20 + 3))
    if detail.max() < max(5, 10 * np.median(detail)):
        raise ValueError(f"{path} looks blank. Draw one digit that stands out from the paper.")
    return _centre(_thicken(_crop(_ink(grey))))


def _read_grey(path: str | os.PathLike) -> np.ndarray:
    too_large = f"{path} is over the limit of {MAX_PIXELS // 10**6} megapixels. Crop or shrink it."
    with open(path, "rb") as file:
        try:
            image: Image.Image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise ValueError(too_large)
            image.draft("L", (WORKING_SIZE // 2, WORKING_SIZE // 2))  # a JPEG can decode small
            ImageOps.exif_transpose(image, in_place=True)
            deep = image.mode.startswith(("I", "F"))  # converting these to "L" would clip them
            image = image.convert("F" if deep else "LA" if image.has_transparency_data else "L")
        except Image.DecompressionBombError as error:
            raise ValueError(too_large) from error
        except OSError as error:
            raise ValueError(
                f"{path} is not an image, or is damaged. Save it as PNG or JPEG."
            ) from error
    pixels = np.asarray(image.reduce(-(-max(image.size) // WORKING_SIZE)), dtype="float32")
    if pixels.ndim == 2:
        return pixels * 255 / (pixels.max() or 1) if deep else pixels
    grey, opacity = pixels[..., 0], pixels[..., 1] / 255
    # What is opaque is either a sheet of paper, or the ink alone.
    usual = np.median(grey[opacity >= opacity.max() / 2])
    behind = usual if opacity.mean() > 0.6 else 255 * (usual < 128)
    return grey * opacity + behind * (1 - opacity)


def _ink(grey: np.ndarray) -> np.ndarray:
    """How far each pixel stands out from the paper around it, from 0 to 1."""
    step = -(-max(grey.shape) // 24)
    coarse = ndimage.median_filter(grey[::step, ::step], 15, mode="nearest")
    rough_paper = np.kron(coarse, np.ones((step, step)))[: grey.shape[0], : grey.shape[1]]
    window = max(grey.shape) // 3 + 1  # wider than any stroke
    light_paper = ndimage.grey_closing(grey, window, mode="nearest")
    dark_paper = ndimage.grey_opening(grey, window, mode="nearest")
    # Those two follow the edge of a shadow exactly, which the rough guess does not.
    if np.mean((grey - np.clip(rough_paper, dark_paper, light_paper)) ** 3) < 0:
        ink = (light_paper - grey) / (light_paper + 20)  # dim light weakens dark ink in proportion
    else:
        ink = grey - dark_paper
    ink = np.maximum(ink - np.median(ink), 0)
    return np.clip(ink / np.median(ink[ink >= ink.max() / 2]), 0, 1)


def _crop(ink: np.ndarray) -> np.ndarray:
    """Keep the main strokes, without specks or the edge of the table."""
    labels, _ = ndimage.label(ndimage.maximum_filter(ink > 0.4, 3))
    mass = np.bincount(labels.ravel(), ink.ravel())
    mass[0] = 0
    spanning = [labels[box].shape for box in ndimage.find_objects(labels)]
    inner = mass * np.r_[0, np.all(np.less(spanning, ink.shape), axis=1)]
    if inner.max() > mass.max() / 50 and min(ink.shape) > 100:
        mass = inner
    main = (mass > mass.max() / 10)[labels]
    # A pen that skips leaves small pieces close to the main strokes.
    reach = max(main[ndimage.find_objects(main.astype(int))[0]].shape) // 3
    nearby = np.bincount(labels.ravel(), ndimage.maximum_filter(main, reach + 1).ravel()) > 0
    ink = ink * (nearby & (mass > mass.max() / 100))[labels]
    return ink[ndimage.find_objects((ink > 0.2).astype(int))[0]]


def _thicken(ink: np.ndarray) -> np.ndarray:
    outline = np.hypot(*np.gradient(np.pad(ink, 2))).sum()
    missing = (STROKE * max(ink.shape) - 2 * ink.sum() / outline) / 2
    if missing < 1:
        return ink
    ink = np.pad(ink, round(missing))
    return np.maximum(ink, ndimage.distance_transform_edt(ink < 0.4) <= missing)


def _centre(ink: np.ndarray) -> np.ndarray:
    height, width = (max(1, round(20 * side / max(ink.shape))) for side in ink.shape)
    small = Image.fromarray(ink.astype("float32")).resize((width, height), Image.Resampling.HAMMING)
    frame = np.pad(np.asarray(small), [(0, 28 - height), (0, 28 - width)])
    shift = np.clip(
        np.round(14 - np.array(ndimage.center_of_mass(frame))), 0, [28 - height, 28 - width]
    )
    return np.round(np.roll(frame, shift.astype(int), (0, 1)) * 255 / frame.max()).astype("uint8")
