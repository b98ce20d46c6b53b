import math

import numpy as np
import pytest

from geotag_core.errors import BadSetting
from geotag_core.vision.vocabulary import Vocabulary, fit_vocabulary, training_steps, tree_shape


def random_descriptors(*shape, seed=0):
    return np.random.default_rng(seed).integers(0, 256, (*shape, 128), np.uint8)


def test_quantising_takes_the_nearest_child_at_each_level():
    levels = [random_descriptors(1, 5, seed=1), random_descriptors(5, 7, seed=2)]
    descriptors, expected = random_descriptors(200), []
    for descriptor in descriptors.astype(float):
        node = 0
        for level in levels:
            node = node * level.shape[1] + np.linalg.norm(level[node] - descriptor, axis=1).argmin()
        expected.append(node)
    assert Vocabulary(levels).quantise(descriptors).ravel().tolist() == expected


def test_a_beam_as_wide_as_the_first_level_finds_the_nearest_leaves():
    leaves, descriptors = random_descriptors(3, 9, seed=2), random_descriptors(50)
    gaps = descriptors[:, None].astype(float) - leaves.reshape(-1, 128)
    found = Vocabulary([random_descriptors(1, 3, seed=1), leaves]).quantise(descriptors, 3)
    assert np.array_equal(found, np.linalg.norm(gaps, axis=2).argsort(axis=1)[:, :3])


@pytest.mark.parametrize("words", [16, 64, 65, 1000, 4096, 32_768, 100_003, 250_000])
def test_a_tree_has_nearly_the_words_asked_for_and_never_more(words):
    assert 0.95 * words <= math.prod(tree_shape(words)) <= words


@pytest.mark.parametrize("words", [0, 15, 250_001])
def test_sizes_out_of_range_are_refused(words):
    with pytest.raises(BadSetting, match="between 16 and 250,000"):
        tree_shape(words)


def test_fitted_words_are_the_means_of_their_members_and_repeatable():
    descriptors, steps = random_descriptors(600), []
    vocabulary = fit_vocabulary(descriptors, 100, steps.append)
    words = vocabulary.quantise(descriptors).ravel()
    means = [descriptors[words == word].mean(axis=0) for word in np.unique(words)]
    assert len(means) > 80
    assert np.abs(vocabulary.centroids(np.unique(words)) - np.array(means)).max() <= 0.5
    assert sum(steps) == training_steps(100)
    assert fit_vocabulary(descriptors, 100).id == vocabulary.id
    assert fit_vocabulary(descriptors[1:], 100).id != vocabulary.id
