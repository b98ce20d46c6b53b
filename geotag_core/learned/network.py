"""A small multi-layer perceptron that scores all of a photo's candidates at once."""

from typing import NamedTuple

import numpy as np

from geotag_core.arrays import Floats
from geotag_core.learned.kernels import Singles


class Network(NamedTuple):
    """Two rectified layers. The first one's inputs are a tag's features and then the photo's."""

    ceiling: Singles
    """Each input's largest value in training. Beyond it a network would only guess."""
    first: Singles
    first_bias: Singles
    second: Singles
    second_bias: Singles
    last: Singles
    last_bias: Singles

    def probabilities(self, tag_features: Singles, photo_features: Singles) -> Floats:
        split = tag_features.shape[1]
        shared = np.minimum(photo_features, self.ceiling[split:]) @ self.first[split:]
        hidden = np.minimum(tag_features, self.ceiling[:split]) @ self.first[:split]
        hidden += shared + self.first_bias
        hidden = np.maximum(hidden, 0, out=hidden) @ self.second
        hidden += self.second_bias
        logits = np.maximum(hidden, 0, out=hidden) @ self.last + self.last_bias
        return logistic(logits.astype(np.float64))


def logistic(logits: Floats) -> Floats:
    return 0.5 + 0.5 * np.tanh(logits / 2)
